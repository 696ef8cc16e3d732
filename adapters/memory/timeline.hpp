#pragma once

#include "adapters/manifests/scenario.hpp"
#include "adapters/memory/embedded_cluster.hpp"
#include "core/ledger/ledger.hpp"
#include "core/replay/replay_record.hpp"

namespace troupe {

/// For a replay: creates each object at its date, and plays the kubelets and the controllers of pods. Nothing else
/// knows how long a pod truly runs.
class Timeline final : public EmbeddedKubelet {
 public:
  using Items = std::vector<const Scenario::Item*>;

  /// The cluster and the items must outlive it.
  Timeline(EmbeddedCluster& cluster, const Items& items, WallTime start);

  Pod start(Pod pod, WallTime now) override;
  void note_gone(const Pod& pod, WallTime now) override;
  WallTime advance(WallTime now) override;

  std::size_t pods_submitted() const { return record_.pods.size(); }
  /// Call it once the replay is at rest.
  ReplayRecord take_record();

 private:
  struct Live {
    /// In `record_.pods`.
    std::size_t index = 0;
    const Scenario::Item* item = nullptr;
  };

  void create(const Scenario::Item& item, WallTime now);
  void submit(const Scenario::Item& item, Shared<Pod> pod, WallTime now);
  bool has_room_on_its_node(const Pod& pod) const;
  Duration true_run_time(const Scenario::Item& item, const PodRecord& record) const;
  void finish(const Pod& pod, WallTime now);
  void note_span(const Gang* gang);
  void release_group(const Pod& pod);
  void follow(const ObjectChange& change);
  void note_queue(ReplayRecord::PodHistory& history, const PodRecord& record);

  EmbeddedCluster& cluster_;
  /// By date, with pods after the other objects of theirs.
  std::vector<std::pair<WallTime, const Scenario::Item*>> arrivals_;
  std::size_t arrived_ = 0;
  /// The objects and the running pods, to tell a pod's queue, its limit and whether a node has room.
  Ledger ledger_;
  /// By UID.
  absl::flat_hash_map<std::string, Live> live_;
  std::multimap<WallTime, Shared<Pod>> ends_;
  /// By gang key, how many of its pods are yet to end.
  absl::flat_hash_map<std::string, std::int64_t> open_members_;
  /// How many pods each Job has had so far.
  absl::flat_hash_map<const WorkloadResource*, std::int64_t> job_pods_;
  absl::flat_hash_map<std::string, Shared<std::string>> names_;
  std::uint64_t uids_made_ = 0;
  ReplayRecord record_;
};

}  // namespace troupe
