#include "core/placement/node_matching.hpp"
#include "core/placement/plugin.hpp"
#include "core/placement/quota_admission.hpp"

namespace troupe {
namespace {

class ElasticQuotaPlugin final : public Plugin {
 public:
  void pre_filter(const CycleState& state, FilterResult& result) const override {
    const auto& usage = state.ledger.quotas();
    const auto& store = state.store();
    const auto* home = usage.home_of(state.pod);
    const bool names_one = state.pod.labels->contains(quota_key::name);
    // A quota can take pods by their namespace alone, and a profile keeps a tree's pods to its nodes.
    const auto needed = (names_one || usage.args().has_default ? bit_of(Kind::quota) : 0) |
                        (home && !home->tree.empty() ? bit_of(Kind::quota_profile) : 0);
    if (const auto unlisted = store.hold_for(needed)) result.hold_pod(*unlisted);
    if (!home) return;
    if (store.is_yielded(Kind::quota) && (names_one || !is_built_in_quota(home->name))) {
      result.hold_pod({WaitReason::quota, cat("troupe stands back while Koordinator's scheduler runs, and places "
                                              "nothing in quota ",
                                              home->name)});
    } else if (home->object->spec.unreadable) {
      result.refuse_pod(cat("ElasticQuota ", home->name, " is unreadable"), WaitReason::quota);
    } else if (!home->attached) {
      result.refuse_pod(cat("ElasticQuota ", home->name, " is not attached to the root"), WaitReason::quota);
    } else if (const auto refusal = check_quota(state, *home)) {
      const bool tells = result.keeps_reasons();
      result.refuse_pod(tells ? quota_message(state.ledger, *home, *refusal) : "",
                        tells && is_held_by_max(state, *home) ? WaitReason::quota : WaitReason::unschedulable);
    }
  }

  void filter(const CycleState& state, FilterResult& result) const override {
    const auto* home = state.ledger.quotas().home_of(state.pod);
    if (!home || !home->profile) return;
    const auto& selector = home->profile->nodes;
    auto own = selector ? state.nodes().all() : state.nodes().none();
    for (const auto& requirement : selector ? std::span{selector->requirements} : std::span<const Requirement>{})
      own &= nodes_matching(state.nodes(), requirement);
    result.keep_only(own, "node(s) didn't match Pod's node affinity/selector", Resolvable::no);
  }
};

}  // namespace

PluginInfo elastic_quota_plugin() {
  return {.name = "ElasticQuota",
          .retry_on = change::quotas | change::node_resized | change::node_relabelled | change::node_removed,
          .is_cluster_wide = true,
          .reads_labels = true,
          .make = make_plugin<ElasticQuotaPlugin>};
}

}  // namespace troupe
