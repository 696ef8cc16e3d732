
#include <absl/strings/ascii.h>

#include "adapters/codec/view_codec.hpp"
#include "adapters/codec/wait_report_codec.hpp"
#include "adapters/http/disclosure.hpp"
#include "adapters/http/routes.hpp"
#include "core/explain/start_text.hpp"
#include "core/explain/wait_report.hpp"

namespace troupe {
namespace {

constexpr std::int64_t default_nodes_shown = 200;

struct ExplainQuery {
  std::string ns;
  JobName job;
  std::size_t most_nodes;
  Environment* environment;
  Forecasts forecasts;

  static ExplainQuery of(HttpIn request, JobName job, Environment& environment, const Forecasts& forecasts) {
    const auto text = request.get_param_value("nodes");
    const auto most =
        text == "all" ? max_amount : parse_integer(text).value_or(text.empty() ? default_nodes_shown : -1);
    if (most < 0) throw InputError{"nodes must be a number or all"};
    return {request.matches[1], std::move(job), static_cast<std::size_t>(most), &environment, forecasts};
  }

  /// Null if there is no such job.
  nlohmann::ordered_json answer(Ledger& ledger, const Profiles& profiles) const {
    std::vector<const PodRecord*> pods;
    const PodRecord* named = nullptr;
    ledger.for_each_pod([&](const PodRecord& record) {
      if (record.pod->ns != ns) return;
      if (job.kind == "pod" && record.pod->name == job.name) named = &record;
      if (&record == named || (!record.pod->is_placeholder && is_of_job(*record.pod, job))) pods.push_back(&record);
    });
    const auto* gang = job.kind == "podgroup" ? ledger.queues().find_by_name(ns, job.name) : nullptr;
    if (pods.empty() && !gang) return nullptr;
    const auto clock = [&] { return present_date(*environment); };
    nlohmann::ordered_json reply;
    if (gang) {
      reply = about(ledger, profiles, representative_of(ledger, *gang), gang);
    } else {
      const auto& speaker = named ? *named : speaker_of(pods);
      reply = about(ledger, profiles, speaker.pod.get(), speaker.gang);
    }
    const auto row = pods.empty() ? job_row_of(ledger, *gang) : job_row_of(ledger, job, pods, {});
    reply.update({{"job", encode_job_row(row, clock())}, {"asOf", format_time(clock())}});
    for (const auto* field : {"expectedStart", "basis", "outlook"}) reply["job"][field] = reply[field];
    return reply;
  }

  nlohmann::ordered_json about(Ledger& ledger, const Profiles& profiles, const Pod* pod, const Gang* gang) const {
    nlohmann::ordered_json reply{{"namespace", ns}, {"kind", job.kind},         {"name", job.name}, {"node", nullptr},
                                 {"message", ""},   {"expectedStart", nullptr}, {"basis", nullptr}, {"outlook", ""}};
    if (gang && gang->defined) {
      reply["gang"] = {{"name", gang->name},
                       {"queue", gang->queue->name},
                       {"phase", name_of(gang->phase())},
                       {"minMember", gang->spec.root.min},
                       {"placed", gang->placed.size()},
                       {"waiting", gang->waiting.size()},
                       {"span", encode_span(span_of(ledger, *gang))}};
    }
    if (!pod) {
      reply.update(encode_wait_report(wait_report_of_idle(ledger, *gang)));
      reply.update(encode_verdicts({}, "", 0));
    } else {
      describe(ledger, profiles, Pod{*pod}, reply);
    }
    return reply;
  }

  void describe(Ledger& ledger, const Profiles& profiles, const Pod& pod, nlohmann::ordered_json& reply) const {
    auto attempt = environment->attempts.with([&](const RecentAttempts& recent) { return recent.find(pod.uid); });
    if (attempt && !pod.node.empty() && attempt->node != pod.node) attempt.reset();
    reply.update({{"pod", pod.name}, {"recorded", attempt.has_value()}});
    if (!attempt) {
      const auto decision = dry_run(ledger, profiles, pod.uid);
      attempt = {{}, *decision.explanation, decision.node, decision.message};
    }
    const auto report = wait_report_of(ledger, profiles, pod.uid, present_date(*environment));
    const bool is_held = report.blocker != WaitCause::none;
    if (!is_held && !attempt->node.empty()) reply["node"] = attempt->node;
    if (reply["node"].is_null())
      reply["message"] = attempt->message->empty() ? pod.unscheduled->message : *attempt->message;
    reply.update(encode_wait_report(report));
    reply.update(encode_verdicts(*attempt->explanation, attempt->node, most_nodes));
    if (const auto& record = *ledger.find_pod(pod.uid); record.is_pending())
      add_start(ledger, profiles, record, report.blocker, reply);
  }

  void add_start(const Ledger& ledger, const Profiles& profiles, const PodRecord& record, WaitCause blocker,
                 nlohmann::ordered_json& reply) const {
    // A forecast does not know what extenders would say.
    if (blocker == WaitCause::extender) return;
    const auto clock = [&] { return present_date(*environment); };
    forecasts->with([&](ForecastCache& cache) {
      const auto& forecast = cache.get(ledger, profiles.config(), clock, record.pod->uid);
      if (const auto* start = forecast.start_of(record.pod->uid)) {
        reply.update({{"expectedStart", format_time(start->at)},
                      {"basis", start->basis()},
                      {"outlook", start_text(*start, clock())}});
      } else if (blocker >= WaitCause::queue && blocker != WaitCause::members) {
        reply["outlook"] = no_start_text(ledger, *profiles.serving(*record.pod), record, forecast, clock());
      }
    });
  }
};

void reply_with_explanation(HttpOut response, const Backend& backend, const ExplainQuery& query) {
  const auto& viewer = current_viewer();
  if (!viewer.sees(query.ns)) {
    refuse(response, 403, cat(viewer.user, " may not list pods in the namespace ", query.ns));
    return;
  }
  struct Answer {
    nlohmann::ordered_json reply;
    absl::flat_hash_set<std::string> namespaces;
  };
  const auto answer = std::make_shared<Answer>();
  backend.ask([query, answer, hides = !viewer.sees_all_namespaces](Ledger& ledger, const Profiles& profiles) {
    const auto start = std::chrono::steady_clock::now();
    answer->reply = query.answer(ledger, profiles);
    if (answer->reply.is_null()) return "";
    if (hides) answer->namespaces = namespaces_in(ledger);
    // So that ten pages that follow their jobs take a fortieth of a core.
    answer->reply["refreshAfter"] = refresh_seconds(400 * (std::chrono::steady_clock::now() - start));
    return "";
  });
  if (answer->reply.is_null()) {
    const auto& [kind, name] = query.job;
    const auto noun = kind == "podgroup" ? "pod group" : kind;
    refuse(response, 404,
           cat("there is no ", kind == "pod" || kind == "podgroup" ? "" : "pod of ", noun, " ", query.ns, "/", name));
    return;
  }
  Disclosure{viewer, answer->namespaces}.redact_explanation(answer->reply);
  response.set_content(to_ordered_body(answer->reply), "application/json");
}

}  // namespace

void add_explain_routes(httplib::Server& server, const Backend& backend, Environment& environment,
                        const Forecasts& forecasts) {
  server.Get("/api/v1/explain/([^/]+)/(?:([^/]+)/)?([^/]+)", [&, forecasts](HttpIn request, HttpOut response) {
    JobName job{request.matches[2].matched ? absl::AsciiStrToLower(request.matches[2].str()) : "pod",
                request.matches[3]};
    reply_with_explanation(response, backend, ExplainQuery::of(request, std::move(job), environment, forecasts));
  });
  server.Get("/api/v1/trial", [&](HttpIn, HttpOut response) {
    if (backend.config()->dry_run) {
      response.set_content(
          environment.trial.with(encode_trial).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace),
          "application/json");
    } else {
      refuse(response, 404, "this troupe was not started with --dry-run");
    }
  });
}

}  // namespace troupe
