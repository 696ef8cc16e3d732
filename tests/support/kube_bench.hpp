#pragma once

#include "adapters/kube/kube_client.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/fake_transport.hpp"

namespace troupe::test {

/// Those that are followed whatever CRDs there are.
inline std::span<const KindInfo> built_in_kinds() {
  return all_kinds().first(static_cast<std::size_t>(Kind::priority_class));
}

/// The Kubernetes client, with the test as its API server and its clock.
struct KubeBench {
  explicit KubeBench(const ClientConfig& config = {.qps = -1},
                     const Controllers& controllers = {.queues = false, .quota = false})
      : client{transport, config, controllers, environment, open, now} {
    client.pump.permit_writes(never);
    client.follow();
    pass({});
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

  /// Lists the pods, and nothing of every other kind.
  void sync(const std::vector<nlohmann::json>& pods = {}) {
    for (const auto& kind : built_in_kinds())
      list(kind.plural, kind.kind == Kind::pod ? pods : std::vector<nlohmann::json>{});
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
