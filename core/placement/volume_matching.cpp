#include "core/placement/volume_matching.hpp"

#include "core/placement/node_matching.hpp"

namespace troupe {
namespace {

std::string fault_in_claim(const Subject& subject, const ClaimUse& use) {
  const auto& pod = subject.pod;
  const auto* claim = subject.catalog().find<Claim>(pod.claim_key(use));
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

NodeSet nodes_with_capacity(const Subject& subject, const Claim& claim, const StorageClass& storage_class) {
  const auto& catalog = subject.catalog();
  const auto* driver = catalog.find<CsiDriver>(storage_class.provisioner);
  if (!driver || !driver->reports_capacity) return subject.nodes().all();
  auto roomy = subject.nodes().none();
  catalog.for_each<StorageCapacity>([&](const StorageCapacity& capacity) {
    if (capacity.storage_class != storage_class.name || !capacity.nodes || capacity.bytes < claim.terms.bytes) return;
    auto selected = subject.nodes().all();
    for (const auto& requirement : capacity.nodes->requirements)
      selected &= nodes_matching(subject.nodes(), requirement);
    roomy |= selected;
  });
  return roomy;
}

class DelayedMatcher {
 public:
  DelayedMatcher(const Subject& subject, const NodeSet& nodes)
      : subject_{subject},
        book_{subject.ledger.volumes()},
        nodes_{nodes},
        match_{subject.nodes().none(), subject.nodes().none()} {}

  DelayedMatch match(std::vector<const Claim*> claims) && {
    std::ranges::stable_sort(claims, {}, [](const Claim* claim) { return claim->terms.bytes; });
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
    const auto* promise = book_.promise_for(claim.full_name());
    const auto& selected = promise && promise->volume.empty() ? promise->node : claim.selected_node;
    auto lacking = nodes_;
    if (!selected.empty()) {
      lacking = nodes_.where([&](NodeId node) { return subject_.nodes().name(node) == selected; });
      match_.unmatched |= nodes_ - lacking;
    } else if (const auto* reserved =
                   promise ? subject_.catalog().find<Volume>(promise->volume) : reserved_for(claim)) {
      take(claim, *reserved, lacking);
      // A second volume would be made for a claim that is about to get this one.
      match_.unmatched |= std::exchange(lacking, subject_.nodes().none());
    } else {
      for (const auto* volume : book_.unclaimed(claim.terms.storage_class)) {
        if (volume->suits(claim) && !book_.is_promised(*volume) && take(claim, *volume, lacking) && lacking.empty())
          break;
      }
    }
    return lacking;
  }

  const Volume* reserved_for(const Claim& claim) const {
    for (const auto* volume : book_.reserved_for(claim.full_name())) {
      if (volume->claim.names(claim) && volume->can_hold(claim)) return volume;
    }
    return nullptr;
  }

  /// Gives the claim the volume on those of the `lacking` nodes that reach it and have not used it yet.
  bool take(const Claim& claim, const Volume& volume, NodeSet& lacking) {
    bool served = false;
    for (const auto& block : nodes_reaching(volume, subject_.ledger).blocks()) {
      const auto open = block.bits & lacking.block(block.index);
      if (open == 0) continue;
      auto& used = used_[{&volume, block.index}];
      const auto taken = open & ~used;
      used |= taken;
      lacking.set_block(block.index, lacking.block(block.index) & ~taken);
      served |= taken != 0;
    }
    if (served && nodes_count_ == 1) match_.choices.push_back({claim.full_name(), volume.name});
    return served;
  }

  void provision(const Claim& claim, NodeSet nodes) {
    if (nodes.empty()) return;
    const auto& storage_class = *subject_.catalog().find<StorageClass>(claim.terms.storage_class);
    auto allowed = storage_class.provisions() ? nodes : subject_.nodes().none();
    if (!storage_class.allowed_topologies.empty())
      allowed &= nodes_matching_any(subject_.nodes(), storage_class.allowed_topologies);
    match_.unmatched |= std::move(nodes) - allowed;
    if (allowed.empty()) return;
    match_.short_of_space |= allowed - nodes_with_capacity(subject_, claim, storage_class);
    match_.choices.push_back({claim.full_name()});
  }

  const Subject& subject_;
  const VolumeBook& book_;
  const NodeSet& nodes_;
  std::size_t nodes_count_ = nodes_.count();
  DelayedMatch match_;
  /// For a volume and a block of nodes: those on which an earlier claim of the pod has it.
  absl::flat_hash_map<std::pair<const Volume*, std::size_t>, std::uint64_t> used_;
};

}  // namespace

std::vector<const Claim*> claims_of(const Subject& subject) {
  std::vector<const Claim*> claims;
  for (const auto& use : subject.constraints().claims) {
    const auto* claim = subject.catalog().find<Claim>(subject.pod.claim_key(use));
    if (claim && std::ranges::count(claims, claim) == 0) claims.push_back(claim);
  }
  return claims;
}

std::optional<Hold> fault_in_claims(const Subject& subject) {
  const auto& uses = subject.constraints().claims;
  const auto& catalog = subject.catalog();
  if (uses.empty()) return std::nullopt;
  if (auto unlisted = catalog.hold_for(bit_of(Kind::claim) | bit_of(Kind::volume))) return unlisted;
  for (const auto& use : uses) {
    if (auto fault = fault_in_claim(subject, use); !fault.empty())
      return Hold{WaitReason::unschedulable, std::move(fault)};
  }
  KindSet needed = 0;
  for (const auto* claim : claims_of(subject)) {
    if (claim->is_bound()) continue;
    needed |= bit_of(Kind::storage_class);
    const auto* storage_class = catalog.find<StorageClass>(claim->terms.storage_class);
    if (!storage_class || !storage_class->provisions()) continue;
    const auto* driver = catalog.find<CsiDriver>(storage_class->provisioner);
    needed |= bit_of(Kind::csi_driver) | (driver && driver->reports_capacity ? bit_of(Kind::storage_capacity) : 0);
  }
  return catalog.hold_for(needed);
}

bool is_delayed(const Claim& claim, const Catalog& catalog) {
  const auto* storage_class = catalog.find<StorageClass>(claim.terms.storage_class);
  return claim.volume.empty() && storage_class && storage_class->delays_binding;
}

const SparseNodeSet& nodes_reaching(const Volume& volume, const Ledger& ledger) {
  const auto& nodes = ledger.nodes();
  return ledger.volumes().reach_of(volume, nodes, [&] {
    return volume.node_affinity ? nodes_matching_any(nodes, *volume.node_affinity) : nodes.all();
  });
}

DelayedMatch match_delayed_claims(const Subject& subject, const NodeSet& nodes) {
  auto claims = claims_of(subject);
  std::erase_if(claims, [&](const Claim* claim) { return !is_delayed(*claim, subject.catalog()); });
  return DelayedMatcher{subject, nodes}.match(std::move(claims));
}

}  // namespace troupe
