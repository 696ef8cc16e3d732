#pragma once

#include <set>

#include "core/binding/writes.hpp"
#include "core/ledger/ledger.hpp"

namespace troupe {

/// Assumed pods whose binds wait until the volume controller has bound their claims, and those of the other members
/// that their gang needs.
class VolumeWaits {
 public:
  struct Ended {
    Binding binding;
    /// Empty if the pod may now be bound.
    std::string failure;
  };

  /// The ledger must outlive this.
  explicit VolumeWaits(const Ledger& ledger) : ledger_{ledger} {}

  /// The members that a gang needs for its minimum are bound together or not at all. Its spare members wait for them.
  struct Tie {
    /// Empty for a pod that is tied to no other.
    std::string gang;
    bool is_spare = false;
  };

  /// For a pod that the ledger has just assumed with `choices`. Returns the writes that are still needed.
  std::vector<VolumeWrite> begin(Binding binding, std::span<const VolumeChoice> choices, Instant deadline, Tie tie);
  bool holds_gang(const std::string& key) const { return gangs_.contains(key); }

  /// Call after the ledger applies each change.
  std::vector<Ended> observe(const ObjectChange& change);
  std::vector<Ended> expire(Instant now);
  /// Empty if the pod does not wait.
  std::vector<Ended> fail(const std::string& uid, const std::string& failure);

  Instant next_deadline() const { return deadlines_.empty() ? never : deadlines_.begin()->first; }

 private:
  struct Need {
    VolumeChoice choice;
    /// The watch has shown the write, so if it is missing later, it was reverted.
    bool seen = false;
  };
  struct Wait {
    Binding binding;
    std::vector<Need> needs;
    Instant deadline;
    Tie tie;
    /// Its own volumes are bound.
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

  const Ledger& ledger_;
  std::map<std::string, Wait> waits_;
  std::map<std::string, TiedGang> gangs_;
  /// Pod UIDs, by the key of a claim or the name of a volume. Only the former has a slash.
  std::set<std::pair<std::string, std::string>> watchers_;
  std::set<std::pair<Instant, std::string>> deadlines_;
};

}  // namespace troupe
