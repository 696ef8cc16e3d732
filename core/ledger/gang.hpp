#pragma once

#include "core/ledger/pod_record.hpp"
#include "core/ledger/queue_tree.hpp"
#include "core/model/pod_group.hpp"

namespace troupe {

/// The order in which members are placed: higher priority, then older.
struct MemberOrder {
  bool operator()(const Pod* a, const Pod* b) const {
    return std::tie(b->priority, a->created, a->name, a->uid) < std::tie(a->priority, b->created, b->name, b->uid);
  }
};

/// How many pods a gang lacks for its minimum, in all and by role. A count below 0 is a surplus.
struct Shortfall {
  std::int64_t members = 0;
  FlatMap<std::int32_t> roles;

  bool needs_role_of(const Pod& pod) const { return roles.get(pod.membership->role) > 0; }
  /// The fewest extra pods that would meet the minimum.
  std::int64_t size() const;
  /// `change` is +1 for a pod that joins the gang's placed members, and -1 for one that leaves them.
  void count(const Pod& pod, int change);
};

/// The pods of one PodGroup.
struct Gang {
  std::string key;
  std::string ns;
  std::string name;

  std::string uid;
  WallTime created;

  Shared<Dialect> dialect;
  WorkloadSpec spec;
  Resources min_resources;
  /// Absent if the gang takes the priority of its highest member.
  std::optional<std::int32_t> class_priority;
  QueueNode* queue = nullptr;
  bool class_never_preempts = false;

  /// False while its PodGroup is missing. It is then in no queue.
  bool defined = false;
  /// The PodGroup is Inqueue. A gang with placed members needs no admission.
  bool admitted = false;
  /// The PodGroup is Completed, and stays so until it has new pods.
  bool completed = false;
  /// It would not fit empty nodes, so its `minResources` keep no other gang from being admitted.
  bool is_unfit = false;
  bool is_releasable = false;

  /// Placed members include those that are assumed, and waiting ones those that are nominated.
  absl::flat_hash_set<const PodRecord*> placed;
  std::set<const Pod*, MemberOrder> waiting;
  absl::flat_hash_set<const Pod*> finished;
  std::int32_t members = 0;
  /// Members that name a scheduler which troupe does not serve.
  std::int32_t foreign = 0;
  std::int32_t assumed = 0;
  std::int32_t nominated = 0;
  /// Placed members that are marked to go with the whole gang.
  std::int32_t marked = 0;
  std::int32_t running = 0;
  /// With those that have been deleted since.
  std::int32_t succeeded = 0;
  std::int32_t failed = 0;
  FlatMap<std::int32_t> succeeded_gone;
  /// By role, the members that are placed or have succeeded.
  std::map<std::string, std::int32_t> roles_filled;
  std::map<std::int32_t, std::int32_t> member_priorities;
  Resources placed_resources;
  Resources nominated_resources;
  /// Of the waiting members that are not nominated.
  Resources waiting_resources;

  std::int32_t priority() const {
    return class_priority.value_or(member_priorities.empty() ? 0 : member_priorities.rbegin()->first);
  }
  std::vector<const PodRecord*> placed_in_order() const;
  /// A member is placed or has succeeded.
  bool has_started() const { return !placed.empty() || succeeded > 0; }
  Shortfall shortfall() const;
  /// What it would lack even with all its waiting members placed.
  Shortfall shortfall_of_members() const;
  bool is_met() const { return shortfall().size() == 0; }
  /// Some members are placed, but fewer than the minimum.
  bool is_broken() const { return !placed.empty() && !is_met(); }
  GangPhase phase() const;
  /// What it lacks of its `minResources` once it has started, as a Spark driver does its executors.
  Resources still_needed() const;
  bool may_be_tried() const { return !dialect->needs_admission || admitted || !placed.empty(); }
};

}  // namespace troupe
