
#include "adapters/codec/wait_report_codec.hpp"
#include "adapters/http/routes.hpp"
#include "core/explain/start_text.hpp"
#include "core/explain/wait_report.hpp"

namespace troupe {
namespace {

constexpr std::int64_t default_nodes_shown = 200;

struct ExplainQuery {
  std::string ns;
  std::string name;
  std::size_t most_nodes;
  Environment* environment;
  Forecasts forecasts;

  static ExplainQuery of(HttpIn request, Environment& environment, const Forecasts& forecasts) {
    const auto text = request.get_param_value("nodes");
    const auto most =
        text == "all" ? max_amount : parse_integer(text).value_or(text.empty() ? default_nodes_shown : -1);
    if (most < 0) throw InputError{"nodes must be a number or all"};
    return {request.matches[1], request.matches[2], static_cast<std::size_t>(most), &environment, forecasts};
  }

  std::string about(Ledger& ledger, const Profiles& profiles, const Pod* pod, const Gang* gang) const {
    nlohmann::ordered_json reply{{"namespace", ns},          {"name", name},     {"node", nullptr}, {"message", ""},
                                 {"expectedStart", nullptr}, {"basis", nullptr}, {"outlook", ""}};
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
    return reply.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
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

}  // namespace

void add_explain_routes(httplib::Server& server, const Backend& backend, Environment& environment,
                        const Forecasts& forecasts) {
  server.Get("/api/v1/explain/([^/]+)/([^/]+)", [&, forecasts](HttpIn request, HttpOut response) {
    const auto query = ExplainQuery::of(request, environment, forecasts);
    const auto inquiry = [query](Ledger& ledger, const Profiles& profiles) {
      const PodRecord* found = nullptr;
      ledger.for_each_pod([&](const PodRecord& record) {
        found = record.pod->name == query.name && record.pod->ns == query.ns ? &record : found;
      });
      return found ? query.about(ledger, profiles, found->pod.get(), found->gang) : "";
    };
    reply_to_inquiry(response, backend, inquiry, cat("there is no pod ", query.ns, "/", query.name));
  });
  server.Get("/api/v1/explain/([^/]+)/podgroup/([^/]+)", [&, forecasts](HttpIn request, HttpOut response) {
    const auto query = ExplainQuery::of(request, environment, forecasts);
    const auto inquiry = [query](Ledger& ledger, const Profiles& profiles) {
      const auto* gang = ledger.queues().find_by_name(query.ns, query.name);
      return gang ? query.about(ledger, profiles, representative_of(ledger, *gang), gang) : "";
    };
    reply_to_inquiry(response, backend, inquiry, cat("there is no pod group ", query.ns, "/", query.name));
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
