#pragma once

#include "core/binding/writes.hpp"
#include "core/ledger/ledger.hpp"

namespace troupe {

/// Decides the binder's writes to ResourceClaims: those of an accepted pod, and those that undo them if it is not bound
/// after all. Devices stay promised while any write of them is open.
class ClaimWrites {
 public:
  /// The ledger must outlive it.
  explicit ClaimWrites(const Ledger& ledger) : ledger_{ledger} {}

  /// For a pod that the ledger has just assumed. Each choice gets a copy of its allocation, by which its result is
  /// known.
  void begin(const Shared<Pod>& pod, std::vector<ClaimChoice>& choices);
  /// For a write of an earlier binder. Returns what the ledger must be told.
  std::optional<Promised> adopt(const ClaimWrite& write);
  std::optional<Promised> settle(const ClaimResult& result, WallTime now);
  /// For a claim that the ledger has just been shown. If its controller has freed it while a write is open, that write
  /// may give it the same devices again, so they stay promised.
  std::optional<Promised> renew(const ResourceClaim& claim) const;
  /// For a pod that fits nowhere.
  void clear_idle_claims(const Shared<Pod>& pod, bool is_refused);

  /// Call after the ledger applies each entry.
  void note(const LogEntry& entry);
  /// With the releases that are due.
  std::vector<ClaimWrite> take(WallTime now);
  WallTime next() const { return retries_.empty() ? WallTime::max() : retries_.begin()->first; }

 private:
  /// The open writes that would allocate one claim.
  struct Open {
    ClaimChoice choice;
    int writes = 0;
    /// The claim has gone or got other devices, so that none of them can land.
    bool is_lost = false;
  };

  void count_open(const ClaimWrite& write);
  void note_pod(const Pod& pod);
  void review(const std::string& key);
  void release(const Shared<Pod>& pod, const Shared<ResourceClaim>& claim);

  const Ledger& ledger_;
  std::vector<ClaimWrite> writes_;
  /// These are by the claim's key.
  absl::flat_hash_map<std::string, Open> open_;

  std::set<std::string> unreviewed_;
  std::multimap<WallTime, std::string> retries_;
  /// The UIDs of the waiting pods that are to be taken out of `reservedFor`.
  absl::flat_hash_set<std::string> forgotten_;
  /// The key and the pod's UID of each release that is open, or waits to be tried again.
  std::set<std::pair<std::string, std::string>> releases_;
};

}  // namespace troupe
