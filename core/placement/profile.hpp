#pragma once

#include "core/model/shared.hpp"
#include "core/placement/plugin.hpp"

namespace troupe {

/// Which evictions a pod may cause in order to fit.
struct EvictionRights {
  /// From queues that are above their share.
  bool reclaim = false;
  /// From pods of lower priority.
  bool preempt = false;
  /// From lower-priority pods in its own quota. This works without DefaultPreemption.
  bool preempt_in_quota = false;
  /// Gangs that have long run below their minimum.
  bool release = false;
};

/// A profile's plugins, built and in order.
class Profile {
 public:
  struct Stage {
    PluginId id;
    const Plugin* plugin;
    std::int64_t weight;
  };

  /// `whole` must outlive the profile.
  Profile(const SchedulerConfig& whole, std::size_t index);

  const ProfileConfig& config() const { return *config_; }
  const Shared<std::string>& name() const { return name_; }
  std::size_t index() const { return index_; }
  const std::vector<Stage>& scorers() const { return scorers_; }

  /// Runs the filters in order. With a `plan`, those that can join it do so instead.
  void filter(const CycleState& state, FilterResult& result, ScanPlan* plan = nullptr) const;
  bool admits(const CycleState& state, NodeId node) const;

  /// Runs only the `chosen` filters.
  void run_filters(const CycleState& state, FilterResult& result, PluginSet chosen, ScanPlan* plan = nullptr) const;
  /// With the profile's args, whether or not it runs. Null if it has no `make`.
  const Plugin* plugin(PluginId id) const { return plugins_[static_cast<std::size_t>(id)].get(); }
  /// Whether the other pod's placement can change any filter's result, other than through its requests.
  bool minds(const CycleState& state, const Pod& other) const;

  void score(const Stage& stage, const CycleState& state, const NodeSet& feasible, Scores& scores) const;
  /// Runs the reserve stage for a node that admits the pod.
  Assignment assignment_for(const CycleState& state, NodeId node) const;

  bool preempts() const { return preempts_; }
  /// Depends on `--evict`, this profile and troupe's permissions, but not on the pod's `preemptionPolicy`.
  EvictionRights eviction_rights(const Pod& pod, const ObjectStore& store) const;

  /// Whether the pod's attempts are recorded, for its annotations and the explain route.
  bool records(const Pod& pod) const { return records_all_ || pod.wants_results; }
  /// The extenders that manage the pod and play that role.
  ExtenderSet extenders(const Pod& pod, bool (ExtenderConfig::*role)() const) const {
    return extenders_for(extenders_, pod, role);
  }

 private:
  std::vector<Stage> stages_at(Point point) const;

  const ProfileConfig* config_;
  Shared<std::string> name_;
  std::size_t index_;
  std::span<const ExtenderConfig> extenders_;
  bool preempts_;
  bool packs_;
  std::optional<EvictionFlags> evictions_;
  bool records_all_;
  std::vector<std::unique_ptr<const Plugin>> plugins_;
  std::vector<Stage> pre_filters_;
  std::vector<Stage> filters_;
  std::vector<Stage> scorers_;
  std::vector<Stage> reservers_;
};

/// All profiles of a config.
class Profiles {
 public:
  explicit Profiles(Shared<SchedulerConfig> config);

  const SchedulerConfig& config() const { return *config_; }
  const Profile& first() const { return profiles_.front(); }
  /// Null for another scheduler's pod.
  const Profile* serving(const Pod& pod) const;
  /// The rights that these pods of the workload have in common. Each must have a profile.
  EvictionRights eviction_rights(Workload workload, std::span<const Pod* const> pods, const ObjectStore& store) const;
  /// For a ledger, which these profiles must outlive.
  LedgerRules rules() const {
    return {[this](const Pod& pod) { return serving(pod) != nullptr; }, config_->quota,
            config_->profiles.front().max_wait};
  }

 private:
  Shared<SchedulerConfig> config_;
  std::vector<Profile> profiles_;
};

}  // namespace troupe
