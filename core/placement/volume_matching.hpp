#pragma once

#include "core/placement/plugin.hpp"

namespace troupe {

// What the volume plugins share.

/// The pod's claims that exist, each once.
std::vector<const Claim*> claims_of(const CycleState& state);

/// Why the pod's claims cannot be used on any node.
std::optional<Hold> fault_in_claims(const CycleState& state);

/// Whether the claim is unbound and its StorageClass is WaitForFirstConsumer.
bool is_delayed(const Claim& claim, const ObjectStore& store);

const SparseNodeSet& nodes_reaching(const Volume& volume, const Ledger& ledger);

struct DelayedMatch {
  /// Nodes on which some claim has no volume and cannot get one.
  NodeSet unmatched;
  /// Nodes on which a volume could be provisioned, but CSIStorageCapacity shows too little space.
  NodeSet short_of_space;
  /// The volume for each claim. Complete only if `nodes` held a single node, and that node is in neither set above.
  std::vector<VolumeChoice> choices;
};

/// Finds volumes for the pod's unbound WaitForFirstConsumer claims, on all the nodes at once.
DelayedMatch match_delayed_claims(const CycleState& state, const NodeSet& nodes);

struct StorageUse {
  Int128 requested = 0;
  Int128 capacity = 0;
};
/// By node and StorageClass, what the pod's unbound claims would take: of the existing volumes that they get there if
/// there are any, and otherwise of the capacity that the driver reports.
using StorageUses = absl::flat_hash_map<NodeId, FlatMap<StorageUse>>;
StorageUses storage_use_on(const CycleState& state, const NodeSet& nodes, bool with_existing);

}  // namespace troupe
