#pragma once

#include "core/placement/device_allocator.hpp"
#include "core/placement/plugin.hpp"

namespace troupe {

/// One pod's claims against the nodes: which can have them, and with what devices. It may be kept while pods come and
/// go, but not once one of its claims gets or loses its allocation.
class PodClaims {
 public:
  /// Judges what the pod would be charged.
  using Limits = std::function<bool(const Amounts&)>;

  explicit PodClaims(const CycleState& state);

  /// Whether it has claims that are not allocated yet.
  bool needs_devices() const { return !pending_.empty(); }
  /// Whether a claim has as many pods as it can have.
  bool is_in_use() const { return is_in_use_; }
  /// Whether its allocated claims admit the node.
  bool reaches(NodeId row) const;
  NodeSet reached(const NodeSet& among) const;

  /// Those of the nodes on which the other claims can be allocated.
  NodeSet fitting(const NodeSet& among) const;
  /// Without regard to nominees and limits.
  DeviceFit& fit_on(NodeId row) const;
  bool fits_when_free(NodeId row) const;
  NodeSet fitting_when_free(const NodeSet& among) const;
  NodeSet timed_out(const NodeSet& among) const;
  /// At least so many devices must come free there.
  std::int64_t lacking_on(NodeId row) const;
  bool fits_within(const Limits& limits, NodeId row) const;
  /// No fit that has been found costs more of any resource.
  Amounts dearest_charge() const;

  /// At most how many such pods the node's devices take, counted up to `enough`.
  std::int64_t room_on(NodeId row, std::int64_t enough, bool is_all_free) const;
  /// In thousandths of a device, to weigh victims by: what the pod takes of the node, what that has free for it, and
  /// what another pod holds that it could use.
  struct Sizes {
    std::int64_t asked = 0;
    std::int64_t free = 0;
  };
  Sizes sizes_on(NodeId row) const;
  std::int64_t held_by(const PodRecord& other) const;

  /// Empty if they cannot be allocated. It keeps within `limits`, if that is set, where it can.
  std::vector<ClaimChoice> choose(NodeId row, const Limits& limits) const;
  /// The first error of a selector on the node's devices, or empty.
  std::string selector_error_on(NodeId row) const;
  std::vector<RequestRoom> requests_on(NodeId row) const;

 private:
  struct Allocated {
    const ClaimState* state;
    /// A copy, since a search may roll back the fellow's promise that it came from.
    ClaimChoice choice;
  };

  DeviceAllocator allocator_for(NodeId row) const;
  bool has_own_view(NodeId row) const;
  PoolUses uses_on(NodeId row) const;
  void set_aside(const Pod& nominee, NodeId row, PoolUses& uses, const PoolUses* order_by,
                 std::set<std::string>& done) const;
  void set_aside_reserved(std::span<const std::pair<const Pod*, NodeId>> pods, PoolUses& uses,
                          std::set<std::string>& done) const;
  Amounts charge_for(std::span<const DeviceAllocator::Pick> picks) const;
  Amounts whole_charge(Amounts of_devices, NodeId row) const;
  std::int64_t count_room(NodeId row, std::int64_t enough, const PoolUses& start) const;
  /// By place in the demand. Null for the claim of the extended resources.
  const ClaimState* state_of(std::size_t need) const;
  std::string name_of(std::size_t need) const;
  void pin(std::size_t need, const ClaimState* claim);

  CycleState state_;
  const DeviceDemand& demand_;
  std::vector<DeviceAllocator::Claim> pending_;
  /// The place in the demand of each of those.
  std::vector<std::size_t> needs_;
  std::vector<Allocated> allocated_;
  bool is_in_use_ = false;
  /// `state.chosen` no longer goes with the claims.
  bool is_outdated_ = false;
  std::shared_ptr<DeviceFits::Table> table_;
};

inline bool has_claims(const Pod& pod) { return !pod.demand->devices->empty(); }
/// How many entries can be left out of some `firstAvailable` of the pod.
int most_skipped_entries(const Pod& pod);
/// The allocated claims that nobody uses, and that a failed attempt for the pod should clear. `is_refused` if
/// DynamicResources kept the pod off some node.
std::vector<Shared<ResourceClaim>> idle_claims_of(const Ledger& ledger, const Pod& pod, bool is_refused);

}  // namespace troupe
