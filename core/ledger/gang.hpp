#pragma once

#include <absl/container/inlined_vector.h>

#include "core/ledger/queue_tree.hpp"
#include "core/ledger/shortfall.hpp"
#include "core/model/pod_group.hpp"

namespace troupe {

/// Waiting pods of one workload, in the order in which to place them.
using Members = absl::InlinedVector<const Pod*, 1>;

/// The pods that start together: those of one PodGroup, of several that are bundled, or that say so themselves.
struct Gang {
  /// What some of its members say.
  struct Declaration {
    std::string ns;
    Shared<Membership> says;
    std::int32_t members = 0;
  };

  std::string key;
  std::string ns;
  std::string name;

  std::string uid;
  WallTime created;

  Shared<Dialect> dialect;
  WorkloadSpec spec;
  Resources min_resources;
  /// Null unless its root has children.
  std::unique_ptr<Part> parts;
  /// Kept if its dialect `reads_members`.
  std::vector<Declaration> declarations;
  /// How many members were created when, if no object gives its age.
  std::map<WallTime, std::int32_t> births;
  /// For a gang of gangs, the PodGroups below it.
  std::vector<GroupName> inner_groups;
  /// The keys of the PodGroups that its members have bundled into it, whether or not they exist.
  std::vector<std::string> bundled;
  /// The name of the object that may give its minimum in place of a PodGroup, or empty.
  std::string owner;
  /// Why it is not `defined`, unless its PodGroup is just missing.
  std::string fault;
  /// Absent if the gang takes the priority of its highest member.
  std::optional<std::int32_t> class_priority;
  QueueNode* queue = nullptr;
  bool class_never_preempts = false;

  /// False while nothing says what it is. It is then in no queue.
  bool defined = false;
  /// It has a PodGroup of its own name, and so outlasts its members.
  bool has_group = false;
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
  absl::flat_hash_set<const PodRecord*> finished;
  std::int32_t members = 0;
  /// Members that name a scheduler which troupe does not serve.
  std::int32_t foreign = 0;
  /// How many of its members, and of its PodSets, have a TopologyRequest.
  std::int32_t asking_members = 0;
  std::int32_t asking_sets = 0;
  std::int32_t assumed = 0;
  std::int32_t nominated = 0;
  /// Placed members that are marked to go with the whole gang.
  std::int32_t marked = 0;
  /// Members that were preempted and have not gone yet.
  std::int32_t preempted = 0;
  std::int32_t running = 0;
  /// With those that have been deleted since.
  std::int32_t succeeded = 0;
  std::int32_t failed = 0;
  FlatMap<std::int32_t> succeeded_gone;
  /// By role, members that do not exist and that it runs without.
  FlatMap<std::int32_t> excused;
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

  bool asks_for_topology() const { return asking_members + asking_sets > 0; }
  /// A member is placed or has succeeded.
  bool has_started() const { return !placed.empty() || succeeded > 0; }
  void set_succeeded_gone(const FlatMap<std::int32_t>& by_role);
  /// What counts towards its minimum.
  std::int64_t filled() const;
  /// Null if it has none, or their minimums no longer hold: nothing tells which parts its deleted members were in.
  const Part* parts_in_force() const { return succeeded_gone.empty() ? parts.get() : nullptr; }
  /// Without the parts.
  Shortfall flat_shortfall() const;
  Shortfall shortfall() const;
  /// What it would lack even with all its waiting members placed.
  Shortfall shortfall_of_members() const;
  bool is_met() const;
  /// Once its minimum is met: the first waiting member after that one, or with it all of a part that has yet to start.
  Members next_members(const Pod* after) const;
  /// The parts that must go whole if these placed members are evicted. Nothing if the whole gang must.
  std::optional<std::vector<const Part*>> parts_going_with(std::span<const PodRecord* const> victims) const;
  /// Whether the member's gang, and the parts that it is in, have their minimum.
  bool has_minimum_for(const Pod& member) const;
  /// Some members are placed, but fewer than the minimum.
  bool is_broken() const { return !placed.empty() && !is_met(); }
  GangPhase phase() const;
  /// What it lacks of its `minResources` once it has started, as a Spark driver does its executors.
  Resources still_needed() const;
  bool may_be_tried() const { return !dialect->needs_admission || admitted || !placed.empty(); }
};

}  // namespace troupe
