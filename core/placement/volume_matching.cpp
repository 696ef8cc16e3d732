#include "core/placement/volume_matching.hpp"

#include "core/placement/node_matching.hpp"

namespace troupe {
namespace {

std::string fault_in_claim(const CycleState& state, const ClaimUse& use) {
  const auto& pod = state.pod;
  const auto* claim = state.store().find<Claim>(pod.claim_key(use));
  const auto named = [&] { return cat("persistentvolumeclaim \"", pod.claim_name(use), "\""); };
  if (!claim)
    return use.ephemeral ? cat("waiting for ephemeral volume controller to create the ", named())
                         : cat(named(), " not found");
  if (claim->lost) return cat(named(), " bound to non-existent persistentvolume \"", claim->volume, "\"");
  if (claim->terminating) return cat(named(), " is being deleted");
  if (use.ephemeral && claim->owner_uid != pod.uid) {
    return cat("PVC ", claim->full_name(), " was not created for pod ", pod.full_name(), " (pod is not owner)");
  }
  return {};
}

/// Calls `visit` with each CSIStorageCapacity that is enough for the claim, and its nodes.
template <class Visit>
NodeSet nodes_with_capacity(const CycleState& state, const Claim& claim, const StorageClass& storage_class,
                            Visit visit) {
  const auto& store = state.store();
  const auto* driver = store.find<CsiDriver>(storage_class.provisioner);
  if (!driver || !driver->reports_capacity) return state.nodes().all();
  auto roomy = state.nodes().none();
  store.for_each<StorageCapacity>([&](const StorageCapacity& capacity) {
    if (capacity.storage_class != storage_class.name || !capacity.nodes || capacity.bytes < claim.terms.bytes) return;
    auto selected = state.nodes().all();
    for (const auto& requirement : capacity.nodes->requirements) selected &= nodes_matching(state.nodes(), requirement);
    roomy |= selected;
    visit(capacity, selected);
  });
  return roomy;
}

class DelayedMatcher {
 public:
  DelayedMatcher(const CycleState& state, const NodeSet& nodes)
      : state_{state},
        usage_{state.ledger.volumes()},
        nodes_{nodes},
        match_{state.nodes().none(), state.nodes().none()} {}

  /// If set, they are filled in.
  StorageUses* of_existing = nullptr;
  StorageUses* of_new = nullptr;

  DelayedMatch match(std::vector<const Claim*> claims) {
    std::ranges::stable_sort(claims, {}, [](const Claim* claim) { return claim->terms.bytes; });
    claim_count_ = claims.size();
    std::vector<NodeSet> lacking;
    lacking.reserve(claims.size());
    for (const auto* claim : claims) lacking.push_back(take_existing(*claim));
    for (std::size_t i = 0; i < claims.size(); ++i)
      provision(*claims[i], lacking[i] - match_.unmatched - match_.short_of_space);
    return std::move(match_);
  }

 private:
  /// Returns the nodes on which the claim needs a new volume.
  NodeSet take_existing(const Claim& claim) {
    const auto* promise = usage_.promise_for(claim.full_name());
    const auto& selected = promise && promise->volume.empty() ? promise->node : claim.selected_node;
    auto lacking = nodes_;
    if (!selected.empty()) {
      lacking = nodes_.where([&](NodeId node) { return state_.nodes().name(node) == selected; });
      match_.unmatched |= nodes_ - lacking;
    } else if (const auto* reserved = promise ? state_.store().find<Volume>(promise->volume) : reserved_for(claim)) {
      take(claim, *reserved, nodes_reaching(*reserved, state_.ledger), lacking);
      // Do not provision on the other nodes: the claim is about to be bound to this volume.
      match_.unmatched |= std::exchange(lacking, state_.nodes().none());
    } else {
      for (const auto& [volume, reach] : candidates_for(claim)) take(claim, *volume, *reach, lacking);
    }
    return lacking;
  }

  /// Of each pool, as many of the smallest volumes as the pod could use, with the nodes that reach them.
  std::vector<std::pair<const Volume*, const SparseNodeSet*>> candidates_for(const Claim& claim) const {
    std::vector<std::pair<const Volume*, const SparseNodeSet*>> found;
    const auto& pools = usage_.unclaimed(claim.terms.storage_class);
    const auto question = usage_.question_for(claim, claim_count_);
    found.reserve(nodes_count_ == 1 ? 0 : pools.size());
    for (const auto& [affinity, pool] : pools) {
      if (std::exchange(pool.layout, state_.nodes().layout()) != state_.nodes().layout())
        pool.reach = nodes_reaching(**pool.volumes.begin(), state_.ledger);
      if (!nodes_.overlaps(pool.reach)) continue;
      if (std::exchange(pool.question, question) != question) find_suitable(pool, claim);
      for (const auto* volume : pool.suitable) found.emplace_back(volume, &pool.reach);
    }
    // For one claim on many nodes it only matters whether there is a volume.
    if (claim_count_ > 1 || nodes_count_ == 1)
      std::ranges::sort(found, VolumeUsage::BySize{}, &decltype(found)::value_type::first);
    return found;
  }

  void find_suitable(const VolumeUsage::Pool& pool, const Claim& claim) const {
    pool.suitable.clear();
    for (const auto* volume : pool.volumes) {
      if (volume->suits(claim) && !usage_.is_promised(*volume)) pool.suitable.push_back(volume);
      if (pool.suitable.size() == claim_count_) return;
    }
  }

  const Volume* reserved_for(const Claim& claim) const {
    for (const auto* volume : usage_.reserved_for(claim.full_name())) {
      if (volume->claim.names(claim) && volume->can_hold(claim)) return volume;
    }
    return nullptr;
  }

  /// Matches the claim to the volume on each `lacking` node that can access it, unless an earlier claim has it there.
  void take(const Claim& claim, const Volume& volume, const SparseNodeSet& reach, NodeSet& lacking) {
    for (const auto& block : reach.blocks()) {
      auto taken = block.bits & lacking.block(block.index);
      if (taken != 0 && claim_count_ > 1) {
        auto& used = used_[{&volume, block.index}];
        taken &= ~used;
        used |= taken;
      }
      lacking.set_block(block.index, lacking.block(block.index) & ~taken);
      for_each_bit(block.index, of_existing ? taken : 0, [&](NodeId node) {
        auto& use = (*of_existing)[node][claim.terms.storage_class];
        use = {use.requested + claim.terms.bytes, use.capacity + volume.terms.bytes};
      });
      if (taken != 0 && nodes_count_ == 1) match_.choices.push_back({claim.full_name(), volume.name});
    }
  }

  void provision(const Claim& claim, NodeSet nodes) {
    if (nodes.empty()) return;
    const auto& storage_class = *state_.store().find<StorageClass>(claim.terms.storage_class);
    auto allowed = storage_class.provisions() ? nodes : state_.nodes().none();
    if (!storage_class.allowed_topologies.empty())
      allowed &= nodes_matching_any(state_.nodes(), storage_class.allowed_topologies);
    match_.unmatched |= std::move(nodes) - allowed;
    if (allowed.empty()) return;
    auto counted = state_.nodes().none();
    const auto count = [&](const StorageCapacity& capacity, const NodeSet& selected) {
      if (!of_new) return;
      (allowed & selected).for_each([&](NodeId node) {
        auto& use = (*of_new)[node][storage_class.name];
        use = {use.requested + (counted.contains(node) ? 0 : claim.terms.bytes),
               std::max<Int128>(use.capacity, capacity.free_bytes)};
        counted.insert(node);
      });
    };
    match_.short_of_space |= allowed - nodes_with_capacity(state_, claim, storage_class, count);
    match_.choices.push_back({claim.full_name()});
  }

  const CycleState& state_;
  const VolumeUsage& usage_;
  const NodeSet& nodes_;
  std::size_t nodes_count_ = nodes_.count();
  std::size_t claim_count_ = 0;
  DelayedMatch match_;
  /// By volume and block of nodes: the nodes on which the volume is matched to an earlier claim of the pod.
  absl::flat_hash_map<std::pair<const Volume*, std::size_t>, std::uint64_t> used_;
};

std::vector<const Claim*> delayed_claims_of(const CycleState& state) {
  auto claims = claims_of(state);
  std::erase_if(claims, [&](const Claim* claim) { return !is_delayed(*claim, state.store()); });
  return claims;
}

}  // namespace

std::vector<const Claim*> claims_of(const CycleState& state) {
  std::vector<const Claim*> claims;
  for (const auto& use : state.constraints().claims) {
    const auto* claim = state.store().find<Claim>(state.pod.claim_key(use));
    if (claim && std::ranges::count(claims, claim) == 0) claims.push_back(claim);
  }
  return claims;
}

std::optional<Hold> fault_in_claims(const CycleState& state) {
  const auto& uses = state.constraints().claims;
  const auto& store = state.store();
  if (uses.empty()) return std::nullopt;
  if (auto unlisted = store.hold_for(bit_of(Kind::claim) | bit_of(Kind::volume))) return unlisted;
  for (const auto& use : uses) {
    if (auto fault = fault_in_claim(state, use); !fault.empty())
      return Hold{WaitReason::unschedulable, std::move(fault)};
  }
  KindSet needed = 0;
  for (const auto* claim : claims_of(state)) {
    if (claim->is_bound()) continue;
    needed |= bit_of(Kind::storage_class);
    const auto* storage_class = store.find<StorageClass>(claim->terms.storage_class);
    if (!storage_class || !storage_class->provisions()) continue;
    const auto* driver = store.find<CsiDriver>(storage_class->provisioner);
    needed |= bit_of(Kind::csi_driver) | (driver && driver->reports_capacity ? bit_of(Kind::storage_capacity) : 0);
  }
  return store.hold_for(needed);
}

bool is_delayed(const Claim& claim, const ObjectStore& store) {
  const auto* storage_class = store.find<StorageClass>(claim.terms.storage_class);
  return claim.volume.empty() && storage_class && storage_class->delays_binding;
}

const SparseNodeSet& nodes_reaching(const Volume& volume, const Ledger& ledger) {
  const auto& nodes = ledger.nodes();
  return ledger.volumes().reach_of(volume, nodes, [&] {
    return volume.node_affinity ? nodes_matching_any(nodes, *volume.node_affinity) : nodes.all();
  });
}

DelayedMatch match_delayed_claims(const CycleState& state, const NodeSet& nodes) {
  return DelayedMatcher{state, nodes}.match(delayed_claims_of(state));
}

StorageUses storage_use_on(const CycleState& state, const NodeSet& nodes, bool with_existing) {
  auto claims = delayed_claims_of(state);
  const auto reports_capacity = [&](const Claim* claim) {
    const auto* driver =
        state.store().find<CsiDriver>(state.store().find<StorageClass>(claim->terms.storage_class)->provisioner);
    return driver && driver->reports_capacity;
  };
  StorageUses uses;
  if (claims.empty() || (!with_existing && std::ranges::none_of(claims, reports_capacity))) return uses;
  StorageUses of_new;
  DelayedMatcher matcher{state, nodes};
  matcher.of_existing = &uses;
  matcher.of_new = &of_new;
  matcher.match(std::move(claims));
  uses.merge(of_new);
  return uses;
}

}  // namespace troupe
