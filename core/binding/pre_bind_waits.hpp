#pragma once

#include <set>

#include "core/binding/writes.hpp"
#include "core/ledger/ledger.hpp"

namespace troupe {

/// Assumed pods whose binds wait until their volumes are bound and their devices are allocated and ready, and those of
/// the other members that their gang needs.
class PreBindWaits {
 public:
  struct Ended {
    Binding binding;
    /// Empty if the pod may now be bound. Otherwise it is for the pod's condition.
    std::string failure;
  };

  /// The ledger must outlive this.
  explicit PreBindWaits(const Ledger& ledger) : ledger_{ledger} {}

  /// The members that a gang needs for its minimum are bound together or not at all. Its spare members wait for them.
  struct Tie {
    /// Empty for a pod that is tied to no other.
    std::string gang;
    bool is_spare = false;
  };

  /// For a pod that the ledger has just assumed. Returns the writes for its volumes that are still needed.
  std::vector<VolumeWrite> begin(Binding binding, const Assignment& assignment, Instant deadline, Tie tie);
  std::vector<Ended> settle(const ClaimResult& result);
  bool holds_gang(const std::string& key) const { return gangs_.contains(key); }

  /// Call after the ledger applies each change.
  std::vector<Ended> observe(const ObjectChange& change);
  std::vector<Ended> expire(Instant now);
  std::vector<Ended> settle(const VolumeFailure& failure);
  /// Empty if the pod does not wait.
  std::vector<Ended> fail(const std::string& uid, const std::string& failure);

  Instant next_deadline() const { return deadlines_.empty() ? never : deadlines_.begin()->first; }

 private:
  struct Need {
    VolumeChoice choice;
    /// The watch has shown the write, so if it is missing later, it was reverted.
    bool seen = false;
  };
  struct ClaimNeed {
    ClaimChoice choice;
    bool is_written = false;
    /// The watch has shown it reserved for the pod.
    bool seen = false;
  };
  struct Wait {
    Binding binding;
    std::vector<Need> needs;
    std::vector<ClaimNeed> claims;
    Instant deadline;
    Tie tie;
    /// Its own volumes and devices are ready.
    bool is_ready = false;
  };
  struct TiedGang {
    std::set<std::string> members;
    /// Of those that are not spare.
    std::size_t unready = 0;
  };

  Binding end(const std::string& uid);
  void set_ready(const std::string& uid, std::vector<Ended>& ended);

  std::set<std::string> touched_by(const ObjectChange& change) const;
  /// An error, or an empty string if the pod may be bound, or nullopt while it must keep waiting.
  std::optional<std::string> failure_of(Wait& wait) const;
  std::optional<std::string> failure_of(Need& need, const Node& node) const;
  std::optional<std::string> failure_of(ClaimNeed& need, const Pod& pod) const;
  void review(const std::string& uid, std::vector<Ended>& ended);

  const Ledger& ledger_;
  std::map<std::string, Wait> waits_;
  std::map<std::string, TiedGang> gangs_;
  /// Pod UIDs, by the key of a claim or the name of a volume. Only the former has a slash.
  std::set<std::pair<std::string, std::string>> watchers_;
  std::set<std::pair<Instant, std::string>> deadlines_;
};

}  // namespace troupe
