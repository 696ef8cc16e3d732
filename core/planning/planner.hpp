#pragma once

#include "core/placement/engine.hpp"
#include "core/planning/blocker.hpp"
#include "core/planning/domain_room.hpp"
#include "core/planning/gang_topology.hpp"
#include "core/planning/node_search.hpp"

namespace troupe {

class EndOrder;

/// What came of trying a request.
struct Plan {
  /// For the members that were tried, in that order. Each has a node, or after `make_room` may have a nomination.
  std::vector<Decision> decisions;
  std::vector<Victim> victims;
  /// The most telling comes first.
  std::vector<Blocker> blockers;
  /// Enough members have a node, whatever the limits say.
  bool has_nodes = false;
  /// Enough members might have one if pods were evicted.
  bool is_resolvable = false;
  /// Of all members.
  PluginSet rejecters = 0;

  bool fits() const { return has_nodes && blockers.empty(); }
  /// It stopped at a request to extenders, or an error.
  bool was_cut_short() const {
    return !decisions.empty() && (decisions.back().extender_request || decisions.back().reason == WaitReason::error);
  }
  std::vector<Nomination> nodes() const;
};

/// Where a gang would go if those pods did.
struct Clearing {
  std::vector<Nomination> nodes;
  VictimGroups pods;
};

struct AttemptOptions {
  /// Below `extenders`, an attempt stops as soon as it cannot succeed.
  Engine::Effort effort = Engine::Effort::fit;
  std::span<const ExtenderResult> extender_results;
  bool explain = false;
  /// If set, each member goes to one of these nodes if it can.
  const NodeSet* first_within = nullptr;
  /// For MemberSearch: if set, the only nodes to try.
  const NodeSet* within = nullptr;
};

/// Plans for one request at a time, for the scheduling cycle, the binder and `explain` alike. Only `allocate` leaves
/// changes in the transaction.
class Planner {
 public:
  /// With more kinds of member than this that lack a node, not all are among the blockers.
  static constexpr std::size_t most_blockers = 16;

  /// How many choices of parts are tried for a gang that needs only some of them.
  static constexpr int most_choices_of_parts = 64;

  /// The references must outlive the planner.
  Planner(Ledger& ledger, const Profiles& profiles, EngineOptions options = {})
      : ledger_{ledger}, profiles_{profiles}, engine_{ledger, std::move(options)}, summaries_{ledger} {}

  Engine& engine() { return engine_; }

  /// Tries the members in turn, each seeing those before it, and then in other orders. It leaves assigned those that
  /// have a node, even if the request fails. It stops at an extender request or an error.
  Plan allocate(Transaction& transaction, const Request& request, const AttemptOptions& options);
  /// `allocate`, undone.
  Plan dry_run(Transaction& transaction, const Request& request, Engine::Effort effort = Engine::Effort::fit);

  /// For a plan that failed and was undone, and has a decision for each member. Adds victims and nominations, or a
  /// request to extenders, or why there are none.
  void make_room(Transaction& transaction, const Request& request, Plan& plan, const AttemptOptions& options);

  /// For a request in a queue that does not fit: whether `make_room` would evict for it.
  bool can_make_room(Transaction& transaction, const Request& request);

  /// When and where the request can first start as pods end. Nothing if it would not fit even once all that can end
  /// have. `since` is when its workload got the reservation. While nothing tells when that is, a gang that requires a
  /// level keeps to the domain of `last_node`.
  std::optional<Reserved> reserve(Transaction& transaction, const Request& request, WallTime now, WallTime since,
                                  const std::string& last_node = {});

  /// The ledger's reservation on other nodes and with the same start, so that `passer` may run beyond that.
  std::optional<Reserved> reserve_round(Transaction& transaction, const Request& holder, const Request& passer);

  /// Whether a plan that was made on an older view still breaks nothing, and evicts nobody for nothing.
  bool validate(Transaction& transaction, std::span<const Decision> decisions, std::span<const Victim> victims);

  // These two are for a gang that asks for topology.

  /// The fewest of the pods that `may_go` picks without which it fits. With `stay_at`, only in that node's domain.
  std::optional<Clearing> fewest_to_clear(Transaction& transaction, const Request& request,
                                          const std::function<bool(const PodRecord&)>& may_go,
                                          std::optional<NodeId> stay_at = {});
  /// The lowest tier above that one with which it would fit now, if it required no lower.
  std::optional<int> lowest_tier_that_fits(Transaction& transaction, const Request& request, int above);

 private:
  class DomainSearch;
  class MemberSearch;
  class VictimSearch;

  /// Members with the node that each is to try first.
  using Homes = std::vector<std::pair<const Pod*, std::string>>;

  /// Replicas that find no victims one after the other share the search.
  struct LastSearch {
    std::tuple<std::uint64_t, PodSignature, const QueueNode*, std::int32_t, bool, const Membership*> key;
    std::string verdict;
  };

  CycleState state_of(const Request& request, const Pod& pod, const AttemptOptions& options = {}) const;
  Decision decide(const Profile& profile, const CycleState& state, const AttemptOptions& options);
  void drop_nominations(Transaction& transaction, const Request& request) const;
  std::optional<Request> other_choice_of_parts(Transaction& transaction, const Request& request,
                                               const AttemptOptions& options);
  Plan allocate_parts(Transaction& transaction, const Request& request, const AttemptOptions& options,
                      const Homes& homes);
  Plan allocate_chosen(Transaction& transaction, const Request& request, const AttemptOptions& options,
                       const Homes& homes);
  Plan allocate_anywhere(Transaction& transaction, const Request& request, const AttemptOptions& options,
                         const Homes& homes);
  /// With `only_those`, places just the members in `homes`, in that order.
  Plan place_members(Transaction& transaction, const Request& request, const AttemptOptions& options,
                     const Homes& homes, bool only_those);
  // In allocate_close.cpp.
  Plan allocate_close(Transaction& transaction, const Request& request, const AttemptOptions& options,
                      const GangTopology& topology, Homes nominated);
  std::optional<Plan> place_at(Transaction& transaction, const Request& request, const AttemptOptions& options,
                               const GangTopology& topology, const Homes& homes);
  Homes closest_homes(Transaction& transaction, const Request& request, const AttemptOptions& options,
                      const GangTopology& topology, std::span<const Pod* const> members);
  Homes planned_homes(const Request& request, std::span<const Pod* const> members) const;
  Plan without_a_domain(Transaction& transaction, const Request& request, const GangTopology& topology, Plan plan);

  void reserve_domain(Transaction& transaction, const Request& request, const VictimGroups& groups,
                      std::optional<NodeId> stay_at, Reserved& reserved);
  bool reserve_in_time(Transaction& transaction, const Request& request, EndOrder& order, WallTime now,
                       Reserved& reserved);
  std::vector<Nomination> nodes_once_relieved(Transaction& transaction, const Request& request, NodeSet relieved);
  std::vector<Nomination> nodes_once_emptied(Transaction& transaction, const Request& request,
                                             const VictimGroups& groups);

  bool awaits_victims(const Request& request, PluginSet rejecters) const;
  std::string find_victims(Transaction& transaction, const Request& request, Plan& plan, const CycleState& state);
  std::optional<std::string> try_sources(Transaction& transaction, const Request& request, Plan& plan,
                                         const CycleState& state, EvictionRights rights);
  std::optional<std::string> try_for_one_pod(Transaction& transaction, const Request& request, Plan& plan,
                                             const CycleState& state,
                                             std::span<const std::unique_ptr<VictimSource>> sources);
  /// Assigns the pods to those nodes, and returns whether all filters and limits allow that. Those among `decided` keep
  /// their devices.
  bool assign(Transaction& transaction, const Request& request, std::span<const Nomination> nodes,
              std::span<const Decision> decided = {}) const;
  bool assign_once(Transaction& transaction, const Request& request, std::span<const Nomination> nodes,
                   std::span<const Decision> decided) const;
  /// The groups that must go for the pods to have those very nodes.
  VictimGroups needed_for(Transaction& transaction, const Request& request, std::span<const Nomination> nodes,
                          VictimGroups groups) const;

  Ledger& ledger_;
  const Profiles& profiles_;
  Engine engine_;
  NodeSummaries summaries_;
  LastSearch last_search_;
  /// Kept from one lone pod to the next, which is often like it.
  NodeSearch::Order node_order_;
  DomainRooms domain_rooms_;
  /// By gang and UID, the nodes that a gang's first step has left for its later ones.
  absl::flat_hash_map<std::string, absl::flat_hash_map<std::string, std::string>> gang_plans_;
};

/// The nominations that change with the decision: the pod's own and, for a pod in no queue, those of lower priority
/// that it displaces. A pod in a queue has planned round every nominee.
std::vector<Nomination> nominations_after(const Ledger& ledger, const Decision& decision);

}  // namespace troupe
