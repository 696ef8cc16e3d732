#pragma once

#include <set>

#include <absl/container/node_hash_map.h>

#include "core/ledger/selector_counts.hpp"

namespace troupe {

/// Which PVCs and PVs are in use or assumed, and indexes over the storage objects.
class VolumeUsage {
 public:
  /// The assumed binding of an unbound PVC, chosen for an assumed pod.
  struct Promise {
    /// Empty if a volume is to be provisioned for `node`.
    std::string volume;
    std::string node;
    int holders = 0;
  };

  /// Smallest first, then by name.
  struct BySize {
    bool operator()(const Volume* a, const Volume* b) const {
      return std::tie(a->terms.bytes, a->name) < std::tie(b->terms.bytes, b->name);
    }
  };
  using Volumes = std::set<const Volume*, BySize>;

  /// Volumes of one class that have the same node affinity.
  struct Pool {
    Volumes volumes;
    /// The nodes that can reach them, as of that layout of the node table.
    mutable SparseNodeSet reach;
    mutable std::uint64_t layout = std::numeric_limits<std::uint64_t>::max();
    /// The smallest free ones for the claims that have this `question_for`. 0 if the pool has changed since.
    mutable absl::InlinedVector<const Volume*, 1> suitable;
    mutable std::uint64_t question = 0;
  };
  struct Affinity {
    std::optional<std::vector<NodeTerm>> terms;

    bool operator==(const Affinity&) const = default;
  };
  using Pools = absl::node_hash_map<Affinity, Pool>;

  /// Adds or removes a PV or VolumeAttachment. The object must stay alive until it is removed.
  void index(const Object& object, bool add);
  /// `change` is +1 when the pod is placed on the row, and -1 when it leaves.
  void count(const Pod& pod, NodeId row, std::int32_t change);

  void promise(const std::string& uid, const std::string& node, std::vector<VolumeChoice> choices);
  /// Forgets the pod's assumed volume bindings, and returns them.
  std::vector<VolumeChoice> release(const std::string& uid);
  std::span<const VolumeChoice> promised_to(const std::string& uid) const;

  const Promise* promise_for(const std::string& claim) const;
  bool is_promised(const Volume& volume) const { return promised_volumes_.contains(volume.name); }
  bool is_in_use(const std::string& claim) const { return users_.contains(claim); }

  /// The volumes of the class that have no `claimRef`.
  const Pools& unclaimed(const std::string& storage_class) const;
  /// The same number as last time if the claim asks for the same, for a pod with as many claims.
  std::uint64_t question_for(const Claim& claim, std::size_t claim_count) const;
  /// The volumes whose `claimRef` has that namespace and name.
  const Volumes& reserved_for(const std::string& claim) const;
  const std::set<const VolumeAttachment*>& attachments_on(const std::string& node) const;
  /// How many claims and inline disks the node's pods use. A shared one counts once for each use.
  std::int32_t volume_uses_on(NodeId row) const;

  /// The nodes that match the volume's node affinity, cached until the volume or `nodes.layout()` changes.
  template <class Compute>
  const SparseNodeSet& reach_of(const Volume& volume, const NodeTable& nodes, Compute compute) const {
    if (std::exchange(layout_, nodes.layout()) != nodes.layout()) reach_.clear();
    const auto [entry, is_new] = reach_.try_emplace(&volume);
    auto& reach = entry->second;
    if (is_new) compute().for_each([&](NodeId row) { reach.insert(row); });
    return reach;
  }

 private:
  void touch_pool_of(const std::string& volume);

  absl::flat_hash_map<std::string, Pools> unclaimed_;
  /// By the name of an unclaimed volume.
  absl::flat_hash_map<std::string, Pool*> pools_;
  mutable std::tuple<decltype(Claim::terms), Selector, std::size_t> last_question_;
  mutable std::uint64_t questions_ = 0;
  absl::flat_hash_map<std::string, Volumes> reserved_;
  absl::flat_hash_map<std::string, std::set<const VolumeAttachment*>> attachments_;
  absl::flat_hash_map<std::string, int> users_;
  RowCounts volume_uses_;
  absl::flat_hash_map<std::string, std::vector<VolumeChoice>> choices_;
  absl::flat_hash_map<std::string, Promise> promises_;
  absl::flat_hash_set<std::string> promised_volumes_;
  mutable absl::flat_hash_map<const Volume*, SparseNodeSet> reach_;
  mutable std::uint64_t layout_ = 0;
};

}  // namespace troupe
