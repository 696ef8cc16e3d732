#pragma once

#include <functional>

#include "core/ledger/device_inventory.hpp"

namespace troupe {

/// One ResourceClaim, or a name that pods use and no claim has.
struct ClaimState {
  std::string key;
  /// As watched.
  std::optional<Shared<ResourceClaim>> object;
  /// An allocation that troupe has accepted, until the watch shows one or the write has surely failed.
  std::optional<ClaimChoice> promise;
  /// The UIDs of the unfinished pods that name it or, for extended resources, own it.
  std::set<std::string> pods;
  /// The UID of the placed pod whose Queue and quota pay for it, or empty.
  std::string payer;

  // For ClaimUsage.
  /// What is counted in the pools.
  std::optional<Shared<Allocation>> held;
  /// The UIDs of its pods that a transaction has removed.
  std::set<std::string> removed;

  /// Null if it does not exist, and is not about to.
  const Shared<ResourceClaim>* claim() const {
    if (object) return &*object;
    return promise ? &promise->claim : nullptr;
  }
  /// Null if it has none.
  const Shared<Allocation>* allocation() const {
    if (object && (*object)->allocation) return &*(*object)->allocation;
    return promise ? &promise->allocation : nullptr;
  }
};

/// Which claims hold their devices, and who uses them.
class ClaimUsage {
 public:
  using FindPod = std::function<const PodRecord*(std::string_view uid)>;
  using States = absl::InlinedVector<const ClaimState*, 2>;
  /// The UIDs of pods whose charge may have changed.
  using Payers = absl::InlinedVector<std::string, 2>;

  /// The references must outlive it.
  ClaimUsage(DeviceInventory& devices, NodeTable& nodes, FindPod find_pod)
      : devices_{devices}, nodes_{nodes}, find_pod_{std::move(find_pod)} {}

  /// Null if there is none.
  const ClaimState* find(const std::string& key) const;
  /// Those that it names, once each, and then those made for its extended resources.
  States of(const Pod& pod) const;
  bool has_extended_claim(const Pod& pod) const { return extended_.contains(pod.uid); }
  std::vector<ClaimChoice> promises() const;
  /// Whether some claim is reserved only for pods that have gone, so that its controller is about to free it.
  bool has_draining() const { return !draining_.empty(); }
  bool has_draining_on(NodeId row) const;

  // The rest is for the ledger.
  Payers observe(const Shared<ResourceClaim>& claim, bool is_removed, Changes& changes);
  /// False if the claim has an allocation already.
  bool promise(const ClaimChoice& choice, Changes& changes);
  Payers withdraw(const std::string& key, Changes& changes);
  /// Either may be null.
  void replace_pod(const Pod* before, const Pod* after);
  /// After the pod has come, gone, or got or lost its node.
  Payers review(const Pod& pod, Changes& changes);
  /// For a transaction. A claim comes free once all the pods that it is reserved for are removed or gone.
  void set_removed(const Pod& pod, bool is_removed);
  void set_frees_draining(bool frees);
  bool frees_draining() const { return frees_draining_; }

 private:
  ClaimState& state_of(const std::string& key);
  void index_extended(ClaimState& state, bool add);
  void review(ClaimState& state, Payers& payers, Changes& changes);
  const PodRecord* payer_of(const ClaimState& state) const;
  void hold(ClaimState& state, const Shared<Allocation>* allocation, Changes& changes);

  DeviceInventory& devices_;
  NodeTable& nodes_;
  FindPod find_pod_;
  absl::node_hash_map<std::string, ClaimState> states_;
  /// By the owner's UID.
  absl::flat_hash_map<std::string, std::set<std::string>> extended_;
  std::set<std::string> draining_;
  bool frees_draining_ = false;
};

}  // namespace troupe
