#include "adapters/extender/extender_client.hpp"

#include "adapters/codec/files.hpp"
#include "adapters/codec/limits.hpp"

namespace troupe {
namespace {

enum class Verb : std::uint8_t { filter, prioritize, preempt };

const std::string& path_of(const ExtenderConfig& config, Verb verb) {
  if (verb == Verb::preempt) return config.preempt_verb;
  return verb == Verb::filter ? config.filter_verb : config.prioritize_verb;
}

std::string load_pem(const PemSource& source, std::size_t index, std::string_view field) {
  try {
    auto pem = source.data.empty() && !source.file.empty() ? read_file(source.file, limits::config_bytes) : source.data;
    if (!source.empty() && pem.find("-----BEGIN ") == std::string::npos) throw InputError{"does not hold PEM"};
    return pem;
  } catch (const InputError& error) {
    throw InputError{
        cat("extenders[", index, "].tlsConfig.", field, source.data.empty() ? "File: " : "Data: ", error.what())};
  }
}

/// The error, or empty if the reply was a 200 and `read` accepted it.
template <class Read>
std::string failure_of(const HttpReply& reply, Read read) {
  if (reply.status == 0) return reply.error;
  if (reply.status != 200)
    return cat("HTTP ", reply.status, reply.body.empty() ? "" : ": ", truncated(trimmed(reply.body), 200));
  try {
    read(reply.body);
    return {};
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

Connection extender_connection(const ExtenderConfig& config) {
  return {.server = config.url,
          .ca = {config.tls.ca.data},
          .insecure = config.tls.insecure,
          .tls_server_name = config.url.starts_with("https:") ? config.tls.server_name : "",
          .certificate = {config.tls.certificate.data},
          .key = {config.tls.key.data}};
}

}  // namespace

void read_extender_files(SchedulerConfig& config) {
  for (std::size_t i = 0; i < config.extenders.size(); ++i) {
    auto& tls = config.extenders[i].tls;
    for (const auto& [source, field] : {std::pair{&tls.ca, "ca"}, {&tls.certificate, "cert"}, {&tls.key, "key"}})
      source->data = load_pem(*source, i, field);
  }
}

bool is_sent_whole(std::span<const ExtenderConfig> extenders, const Object& object) {
  const auto* pod = as<Pod>(object);
  return std::ranges::any_of(extenders, [&](const ExtenderConfig& config) {
    if (!pod) return kind_of(object) == Kind::node && config.judges_nodes() && !config.knows_nodes;
    if (config.judges_victims() && !config.knows_nodes) return !pod->finished;
    return pod->needs_node() && (config.judges_nodes() || config.judges_victims()) && config.manages(*pod);
  });
}

struct ExtenderClient::Consultation {
  Shared<Pod> pod;
  std::vector<Shared<Pod>> victims;
  ExtenderResult extender_result;
  std::function<void(ExtenderResult)> on_extender_result;
  bool keeps_replies;
  std::deque<std::pair<Verb, std::shared_ptr<Link>>> steps;

  /// Whether the verb's answer can still change anything.
  bool needs(Verb verb) const {
    if (verb == Verb::preempt) return !extender_result.candidates->empty();
    return std::ranges::count_if(extender_result.nodes, &ExtenderNodeResult::kept) > (verb == Verb::filter ? 0 : 1);
  }

  void read(Verb verb, const ExtenderConfig& config, std::string_view body) {
    if (verb == Verb::filter) read_filter_reply(config, body, extender_result.nodes);
    if (verb == Verb::prioritize) read_prioritize_reply(config, body, extender_result.nodes);
    if (verb == Verb::preempt) read_preempt_reply(body, *extender_result.candidates);
    constexpr std::array stages{"filter", "prioritize", "preempt"};
    if (keeps_replies)
      extender_result.replies.push_back(
          {stages.at(static_cast<std::size_t>(verb)), config.display_url(), std::string{body}});
  }
};

bool ExtenderClient::configure(const std::vector<ExtenderConfig>& extenders) {
  if (extenders == configs_) return false;
  configs_ = extenders;
  for (const auto& config : configs_)
    links_.push_back(std::make_shared<Link>(config, connect_(extender_connection(config))));
  return true;
}

void ExtenderClient::consult(Shared<Pod> pod, ExtenderRequest extender_request, std::vector<Shared<Pod>> victims,
                             bool keeps_replies, std::function<void(ExtenderResult)> on_extender_result) {
  const auto consultation =
      std::make_shared<Consultation>(std::move(pod), std::move(victims), ExtenderResult{extender_request.uid},
                                     std::move(on_extender_result), keeps_replies);
  auto& extender_result = consultation->extender_result;
  for (auto& node : extender_request.nodes) extender_result.nodes.push_back({std::move(node)});
  if (extender_result.nodes.empty()) extender_result.candidates.emplace();
  for (const auto& candidate : extender_request.candidates)
    extender_result.candidates->push_back({candidate, candidate});
  for (const auto verb :
       extender_result.candidates ? std::vector{Verb::preempt} : std::vector{Verb::filter, Verb::prioritize}) {
    for (const auto& link : current_links()) {
      if (!path_of(link->config, verb).empty() && link->config.manages(*consultation->pod))
        consultation->steps.emplace_back(verb, link);
    }
  }
  go_on(consultation);
}

void ExtenderClient::go_on(const std::shared_ptr<Consultation>& consultation) {
  auto& [pod, victims, extender_result, on_extender_result, keeps_replies, steps] = *consultation;
  if (steps.empty() || !extender_result.error.empty() || !consultation->needs(steps.front().first)) {
    on_extender_result(std::move(extender_result));
    return;
  }
  const auto [verb, link] = steps.front();
  steps.pop_front();
  const auto& config = link->config;
  auto body = verb == Verb::preempt ? preempt_request(config, *pod, *extender_result.candidates, victims, json_of_)
                                    : nodes_request(config, *pod, extender_result.nodes, json_of_);
  post(*link, path_of(config, verb), std::move(body), [this, consultation, verb, &config](const HttpReply& reply) {
    const auto failure = failure_of(reply, [&](std::string_view text) { consultation->read(verb, config, text); });
    if (!failure.empty()) {
      const auto what = cat(path_of(config, verb), " with the extender at ", config.display_url());
      failures_.note(what, {.error = failure}, now_);
      if (verb != Verb::prioritize && !config.ignorable)
        consultation->extender_result.error = cat("failed ", what, ": ", failure);
    }
    go_on(consultation);
  });
}

void ExtenderClient::bind(const Binding& binding, OnBound on_bound) {
  auto& link = **std::ranges::find_if(current_links(), [](const auto& each) { return each->config.binds(); });
  ++open_binds_;
  const auto on_reply = [this, on_bound = std::move(on_bound), timeout = link.config.timeout](const HttpReply& reply) {
    --open_binds_;
    on_bound(failure_of(reply, read_bind_reply), reply.status == 0 && reply.sent ? timeout : Duration{});
  };
  post(link, link.config.bind_verb, bind_request_body(binding), on_reply, true);
}

void ExtenderClient::receive(Instant now) {
  now_ = now;
  for (const auto& link : links_) {
    for (const auto& reply : link->transport->take()) {
      if (const auto flight = link->in_flight.extract(reply.id)) flight.mapped()(reply);
    }
    start_waiting(*link);
  }
  while (links_.size() > configs_.size() && links_.front().use_count() == 1 && links_.front()->in_flight.empty())
    links_.erase(links_.begin());
}

void ExtenderClient::post(Link& link, const std::string& verb, std::string body, OnReply on_reply, bool is_bind) {
  link.waiting.push_back(
      {{.method = "POST", .path = "/" + verb, .body = std::move(body), .timeout = link.config.timeout},
       std::move(on_reply),
       is_bind});
  start_waiting(link);
}

void ExtenderClient::start_waiting(Link& link) {
  for (; !link.waiting.empty() && link.in_flight.size() < most_in_flight; link.waiting.pop_front()) {
    auto& [request, on_reply, is_bind] = link.waiting.front();
    if (is_bind) request.not_after = permit_ends_;
    link.in_flight.emplace(++last_id_, std::move(on_reply));
    link.transport->start(last_id_, std::move(request));
  }
}

}  // namespace troupe
