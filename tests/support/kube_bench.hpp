#pragma once

#include "adapters/kube/kube_client.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/fake_transport.hpp"

namespace troupe::test {

/// Those that are followed whatever CRDs there are.
inline std::span<const KindInfo> built_in_kinds() {
  return std::span{kind_infos}.first(static_cast<std::size_t>(Kind::priority_class));
}

/// The Kubernetes client, with the test as its API server and its clock.
struct KubeBench {
  explicit KubeBench(const ClientConfig& config = {.qps = -1},
                     const Controllers& controllers = {.queues = false, .quota = false})
      : client{transport, config, controllers, environment, open, now} {
    client.pump.permit_writes(never);
    client.follow();
    pass({});
    if (is_open("/version")) reply("/version", 200, {{"major", "1"}, {"minor", "34"}});
  }

  void pass(Duration time) {
    now += time;
    client.receive(now);
    client.pump.send(now);
  }

  void reply(std::string_view request, HttpReply reply) {
    transport.reply(request, std::move(reply));
    pass({});
  }

  void reply(std::string_view request, int status, const nlohmann::json& body = {}) {
    reply(request, {.status = status, .body = body.dump()});
  }

  void list(std::string_view plural, const std::vector<nlohmann::json>& items, std::string_view more = "") {
    reply(cat("/", plural, "?limit"), 200,
          {{"metadata", {{"resourceVersion", "10"}, {"continue", more}}}, {"items", items}});
  }

  /// Lists the pods, the node n1, and nothing of every other kind.
  void sync(const std::vector<nlohmann::json>& pods = {}) {
    const std::map<Kind, std::vector<nlohmann::json>> items{{Kind::pod, pods}, {Kind::node, {node("n1").json()}}};
    for (const auto& kind : built_in_kinds())
      list(kind.plural, items.contains(kind.kind) ? items.at(kind.kind) : std::vector<nlohmann::json>{});
  }

  /// Answers the request with the status each time it comes, for so long.
  void keep_failing(std::string_view request, int status, Duration time) {
    for (const auto end = now + time; now < end; pass(100ms)) {
      if (is_open(request)) reply(request, status);
    }
  }

  void wait_for(std::string_view request) {
    for (const auto end = now + 1min; !is_open(request) && now < end;) pass(100ms);
  }

  void stream(std::string text) { reply("/pods?watch", {.status = 200, .body = std::move(text), .partial = true}); }
  void watch(std::string_view type, const nlohmann::json& object) {
    stream(nlohmann::json{{"type", type}, {"object", object}}.dump() + "\n");
  }

  bool is_open(std::string_view request) const { return transport.find(request) != nullptr; }
  nlohmann::json body_of(std::string_view request) const {
    if (!is_open(request)) throw std::logic_error{cat("there is no open request for ", request)};
    return nlohmann::json::parse(transport.find(request)->body);
  }

  Instant now{1h};
  Environment environment;
  OpenWrites open;
  FakeTransport transport;
  KubeClient client;
};

inline nlohmann::json at_version(PodBuilder builder, int version) {
  return builder.metadata(cat("resourceVersion: '", version, "'")).json();
}

}  // namespace troupe::test
