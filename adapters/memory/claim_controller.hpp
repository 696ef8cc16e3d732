#pragma once

#include "adapters/cache/object_cache.hpp"
#include "core/binding/writes.hpp"

namespace troupe {

/// The ResourceClaims of the embedded cluster. It plays Kubernetes' controller, which makes and frees them, and the
/// drivers, which always attach a device at once.
class ClaimController {
 public:
  /// The cache must outlive it.
  explicit ClaimController(ObjectCache& cache) : cache_{cache} {}

  /// By namespace and name.
  absl::flat_hash_map<std::string, Shared<ClaimSpec>> templates;

  /// Call it for each claim that others put in the cache.
  void note(const ResourceClaim& claim);
  void clear();

  /// Makes the claims that a waiting pod lacks from their templates. Returns the pod, with their names.
  Shared<Pod> serve(Shared<Pod> pod);
  /// The same for each pod of the cache.
  void serve_all();
  ClaimResult write(const ClaimWrite& write);
  /// Frees the claims of a pod that has ended, and deletes those that it owns.
  void release(const Pod& pod);

  /// Those that exist, with the one for its extended resources last.
  std::vector<const ResourceClaim*> claims_of(const Pod& pod) const;
  /// Why the scheduler would not queue the pod, as far as that is for its claims. Otherwise empty.
  std::string awaited_by(const Pod& pod) const;
  /// Whether the scheduler has given one of these devices to a claim that still has it.
  bool has_given_away(const Allocation& allocation) const;

 private:
  const ResourceClaim* find(const std::string& key) const {
    return cache_.get<ResourceClaim>(Kind::resource_claim, key);
  }
  void store(const std::string& key, std::optional<ResourceClaim> claim);

  ObjectCache& cache_;
  /// By the UID of a pod, the key of the claim for its extended resources.
  absl::flat_hash_map<std::string, std::string> extended_;
  /// By device, the key of the claim that the scheduler last gave it to.
  absl::flat_hash_map<std::string, std::string> takers_;
  std::uint64_t uids_made_ = 0;
};

}  // namespace troupe
