#include "core/placement/plugins/plugins.hpp"

namespace troupe {
namespace {

/// Stands in for a plugin that troupe lacks, so that its constraints are never ignored.
class Unsupported final : public Plugin {
 public:
  explicit Unsupported(PluginId id) : id_{id} {}

  void filter(const Subject& subject, Sieve& sieve) const override {
    const auto& constraints = subject.constraints();
    if (id_ == PluginId::pod_topology_spread) {
      if (!constraints.spread.empty()) sieve.refuse_pod("troupe does not support topology spread constraints");
    } else if (id_ == PluginId::inter_pod_affinity) {
      if (!constraints.pod_affinity.empty() || !constraints.pod_anti_affinity.empty()) {
        sieve.refuse_pod("troupe does not support inter-pod affinity");
      }
    } else if (!constraints.claims.empty()) {
      sieve.refuse_pod("troupe does not support persistent volume claims");
    }
  }

 private:
  PluginId id_;
};

}  // namespace

PluginPointer make_unsupported(PluginId id) { return std::make_unique<Unsupported>(id); }

}  // namespace troupe
