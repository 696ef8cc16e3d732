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
    } else if (const auto of_owner = pod.membership->names_a_group() ? std::nullopt : hold_by_owner(state)) {
      result.hold_pod(*of_owner);
    }
  }

 private:
  /// Volcano's controller gives such a pod a PodGroup a moment after it is created.
  static std::optional<Hold> hold_by_owner(const CycleState& state) {
    const auto& pod = state.pod;
    if (state.store().is_owned_by_gang(pod)) {
      return Hold{WaitReason::gang, cat("its ", pod.owner->kind, " has the annotation ", annotation::group_min_member,
                                        ", so it waits for Volcano's controller to give it a PodGroup")};
    }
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
