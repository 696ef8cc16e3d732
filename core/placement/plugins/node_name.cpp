#include "core/placement/plugins/plugins.hpp"

namespace troupe {
namespace {

/// A pod that names a node is bound already, so this bears only on a bound pod that is judged again.
class NodeName final : public Plugin {
 public:
  void filter(const Subject& subject, Sieve& sieve) const override {
    if (subject.pod.node.empty()) return;
    auto named = subject.nodes().none();
    if (const auto row = subject.nodes().find(subject.pod.node)) named.insert(*row);
    sieve.keep_only(named, "node(s) didn't match the requested node name", Cure::none);
  }
};

}  // namespace

PluginPointer make_node_name() { return std::make_unique<NodeName>(); }

}  // namespace troupe
