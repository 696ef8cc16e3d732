#pragma once

#include "core/ledger/ledger.hpp"

namespace troupe {

/// For the binder: follows the decayed use of the Queues whose parent has a half-life.
class DecayedUses {
 public:
  static constexpr auto writes_every = 1min;

  struct Review {
    /// Set if the ledger's figures are out of date.
    std::optional<PastShares> entry;
    /// A figure that a Queue should keep has changed.
    bool has_news = false;
  };

  /// The ledger must outlive it.
  explicit DecayedUses(const Ledger& ledger) : ledger_{ledger} {}

  /// Call it whenever use may have changed.
  Review review(WallTime now);
  /// When to review again if nothing changes.
  WallTime next() const { return next_; }
  /// What the Queue should keep.
  std::optional<DecayedUse> to_keep(const std::string& queue) const;

 private:
  struct Followed {
    const QueueNode* queue = nullptr;
    std::string uid;
    Duration half_life{};
    DecayedUse live;
    DecayedUse kept;
    /// What `live.current` was made from.
    std::optional<Resources> used;
    /// The use has changed since `kept`.
    bool is_unkept = false;
  };

  void follow_tree();
  double share_of(const Followed& followed, WallTime now) const;

  const Ledger& ledger_;
  std::map<std::string, Followed> followed_;
  std::uint64_t shape_version_ = 0;
  WallTime next_ = WallTime::max();
  WallTime shares_hold_until_;
};

}  // namespace troupe
