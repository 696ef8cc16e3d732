#pragma once

#include "adapters/cache/object_cache.hpp"
#include "messages/cluster.hpp"

namespace troupe {

/// An adapter's side of Subscribe: sends all objects once, then one batch of changes for each ChangesApplied.
class Subscription {
 public:
  void open(const Subscribe& request) { *this = {request.epoch, request.listener}; }
  void close() { *this = {}; }
  bool is_open() const { return static_cast<bool>(listener_); }
  bool is_current(Epoch epoch) const { return listener_ && epoch == epoch_; }

  void credit(const ChangesApplied& applied) {
    if (is_current(applied.epoch)) has_credit_ = true;
  }

  /// Call it only after every kind has been listed. `complete(message, is_first)` may add to the message.
  template <class Self, class Complete>
  void publish(Self* self, ObjectCache& cache, Complete complete) {
    if (!listener_) return;
    if (has_credit_ && (!replayed_ || cache.backlog() > 0 || access_ != cache.access)) {
      access_ = cache.access;
      ClusterChanges message{.changes = replayed_ ? cache.take_changes() : cache.replay(), .access = access_};
      complete(message, !replayed_);
      replayed_ = true;
      has_credit_ = false;
      self->send(listener_, std::move(message));
    }
    if (cache.backlog() == 0 && !claim_results_.empty())
      self->send(listener_, WriteResults{.claims = std::exchange(claim_results_, {})});
  }

  /// Results from before the first batch are dropped, since that batch already reflects them. Those of claims wait for
  /// `publish`, so that they never overtake the change that shows them.
  template <class Self>
  void report(Self* self, WriteResults results) {
    if (!replayed_) return;
    std::ranges::move(std::exchange(results.claims, {}), std::back_inserter(claim_results_));
    if (!results.empty()) self->send(listener_, std::move(results));
  }

  Subscription() = default;

 private:
  Subscription(Epoch epoch, ClusterListener listener) : epoch_{epoch}, listener_{std::move(listener)} {}

  Epoch epoch_ = 0;
  ClusterListener listener_;
  ClusterAccess access_;
  std::vector<ClaimResult> claim_results_;
  bool replayed_ = false;
  bool has_credit_ = true;
};

}  // namespace troupe
