#include "core/placement/node_matching.hpp"
#include "core/placement/plugins/plugins.hpp"

namespace troupe {
namespace {

class TaintToleration final : public Plugin {
 public:
  void filter(const Subject& subject, Sieve& sieve) const override {
    if (subject.nodes().index().taints().empty()) return;
    sieve.reject(nodes_repelling(subject.nodes(), subject.constraints().tolerations),
                 "node(s) had untolerated taint(s)", Cure::none);
  }

  ChangeKinds retry_on() const override { return change::node_retainted; }

  void score(const Subject& subject, const NodeSet& feasible, Scores& scores) const override {
    auto untolerated = scores.keeps_raw() ? scores.vary(feasible) : std::span<std::int64_t>{};
    for (const auto& [taint, holders] : subject.nodes().index().taints()) {
      if (taint.is_hard() || tolerated(taint, subject.constraints().tolerations)) continue;
      if (untolerated.empty()) untolerated = scores.vary(feasible);
      holders.for_each([&](NodeId node) { ++untolerated[node]; });
    }
    if (untolerated.empty()) {
      scores.fill(max_score);
    } else {
      scores.normalise(feasible, Scores::Better::lower);
    }
  }
};

}  // namespace

PluginPointer make_taint_toleration() { return std::make_unique<TaintToleration>(); }

}  // namespace troupe
