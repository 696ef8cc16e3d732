#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

/// Keeps a pod pending if it uses a feature that troupe lacks, rather than placing it and ignoring the feature.
class UnsupportedFeatures final : public Plugin {
 public:
  void pre_filter(const CycleState& state, FilterResult& result) const override {
    const auto& pod = state.pod;
    if (const auto& hold = pod.constraints->hold) {
      result.hold_pod(*hold);
    } else if (const auto of_owner = pod.membership->names_a_group() ? std::nullopt : hold_for_group(state)) {
      result.hold_pod(*of_owner);
    }
  }

 private:
  /// For a pod that names no group, and may be about to get one.
  static std::optional<Hold> hold_for_group(const CycleState& state) {
    const auto& pod = state.pod;
    if (const auto& dialect = *pod.membership->dialect;
        dialect.has_pod_groups() && !state.store().is_absent(dialect.kind))
      return Hold{WaitReason::gang, cat("it names a queue of ", dialect.name,
                                        ", and waits for that system's controller to give it a PodGroup")};
    if (const auto& request = pod.membership->topology;
        request && request->is_hard() && !state.store().gang_owner_of(pod))
      return Hold{WaitReason::gang, "it requires a topology level, and is in no gang: add the label troupe/gang"};
    return *pod.scheduler_name == volcano_scheduler ? state.store().hold_for(owner_kind_of(pod)) : std::nullopt;
  }
};

}  // namespace

PluginInfo unsupported_plugin() {
  return {.name = "UnsupportedFeatures",
          .retry_on = change::selectors,
          .is_cluster_wide = true,
          .reads_labels = true,
          .make = make_plugin<UnsupportedFeatures>};
}

}  // namespace troupe
