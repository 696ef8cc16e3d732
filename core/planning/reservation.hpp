#pragma once

#include "core/planning/request.hpp"

namespace troupe {

/// Room that is kept for the minimum of one overdue gang, on chosen nodes and under its limits. It is in the ledger
/// only while it is enforced.
class Reservation {
 public:
  Reservation(Ledger& ledger, Request request, std::span<const Decision> assignments)
      : ledger_{ledger}, key_{request.gang->key}, queue_{request.gang->queue->name}, request_{std::move(request)} {
    for (const auto& assignment : assignments)
      assignments_.emplace_back(assignment.uid, *ledger.nodes().find(assignment.node));
  }
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { enforce(false); }

  const std::string& key() const { return key_; }
  /// Its gang must not have changed since it was made.
  const Request& request() const { return request_; }

  Reserved record() const {
    Reserved reserved{key_};
    for (const auto& [uid, row] : assignments_) reserved.assignments.emplace_back(uid, ledger_.nodes().name(row));
    return reserved;
  }

  // Nominees are let by. Those ahead in the order may fill the reserved room, and a nominee that had to fit beside both
  // would evict again and again.
  bool holds_back(const Request& other, const Resources& total) const {
    return other.gang->key != key_ && !other.has_nominees && request_.goes_before(other, total);
  }
  /// For a pod in no queue.
  bool holds_back(const Pod& pod) const {
    return !outranks(pod, *request_.gang) && ledger_.nomination_of(pod.uid).empty();
  }

  /// It must be off whenever the ledger applies its log.
  void enforce(bool on) {
    if (std::exchange(enforced_, on) == on) return;
    for (const auto& [uid, row] : assignments_) ledger_.reserve(*ledger_.find_pod(uid)->pod, row, on ? +1 : -1);
    ledger_.queues().tree().add_reserved(queue_, request_.resources, on ? +1 : -1);
  }

  /// Whether its nodes may no longer be the right ones.
  bool is_upset_by(const Changes& changes) const {
    if ((changes.kinds & (change::node_removed | change::queues | change::storage)) != 0) return true;
    const auto is_outsider = [&](const Pod& pod) {
      const auto* record = ledger_.find_pod(pod.uid);
      return record && record->row && !record->gang;
    };
    return std::ranges::any_of(assignments_,
                               [&](const auto& assignment) { return changes.altered.contains(assignment.second); }) ||
           ((changes.kinds & change::pod_placed) != 0 && changes.any_mover(is_outsider));
  }

 private:
  Ledger& ledger_;
  std::string key_;
  std::string queue_;
  Request request_;
  std::vector<std::pair<std::string, NodeId>> assignments_;
  bool enforced_ = false;
};

}  // namespace troupe
