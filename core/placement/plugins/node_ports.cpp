#include "core/placement/plugins/plugins.hpp"

namespace troupe {
namespace {

class NodePorts final : public Plugin {
 public:
  void filter(const Subject& subject, Sieve& sieve) const override {
    if (subject.constraints().host_ports.empty()) return;
    const auto& in_use = subject.nodes().ports();
    auto clashing = subject.nodes().none();
    for (const auto& wanted : subject.constraints().host_ports) {
      for (auto entry = in_use.lower_bound({wanted.port, wanted.protocol, ""}); entry != in_use.end(); ++entry) {
        const auto& [held, users] = *entry;
        if (held.port != wanted.port || held.protocol != wanted.protocol) break;
        if (!held.address.empty() && !wanted.address.empty() && held.address != wanted.address) continue;
        for (const auto& [node, count] : users) clashing.insert(node);
      }
    }
    sieve.reject(clashing, "node(s) didn't have free ports for the requested pod ports", Cure::eviction);
  }

  ChangeKinds retry_on() const override { return change::pod_left; }
};

}  // namespace

PluginPointer make_node_ports() { return std::make_unique<NodePorts>(); }

}  // namespace troupe
