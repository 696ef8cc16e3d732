#pragma once

#include "core/ledger/gang.hpp"

namespace troupe {

/// What is scheduled and evicted as one: a gang, or a pod in no gang. It is a view of their ledger records, so
/// nothing is stored for a lone pod.
class Workload {
 public:
  Workload() = default;
  explicit Workload(const Gang& gang) : gang_{&gang} {}
  explicit Workload(const PodRecord& record) : gang_{record.gang}, lone_{record.gang ? nullptr : &record} {}

  bool operator==(const Workload&) const = default;

  /// Exactly one is not null.
  const Gang* gang() const { return gang_; }
  const PodRecord* lone() const { return lone_; }

  /// A lone pod's is its UID.
  const std::string& key() const { return gang_ ? gang_->key : lone_->pod->uid; }
  const std::string& ns() const { return gang_ ? gang_->ns : lone_->pod->ns; }
  const std::string& name() const { return gang_ ? gang_->name : lone_->pod->name; }
  std::string full_name() const { return cat(ns(), "/", name()); }
  /// Null if it is in none.
  const QueueNode* queue() const { return gang_ ? gang_->queue : lone_->lone_in; }
  std::int32_t priority() const { return gang_ ? gang_->priority() : lone_->pod->priority; }
  WallTime created() const { return gang_ ? gang_->created : lone_->pod->created; }

  Shortfall shortfall() const { return gang_ ? gang_->shortfall() : Shortfall{is_met() ? 0 : 1}; }
  bool is_met() const { return gang_ ? gang_->is_met() : lone_->is_placed(); }
  bool asks_for_topology() const { return gang_ && gang_->asks_for_topology(); }
  bool is_broken() const { return gang_ && gang_->is_broken(); }
  bool has_placed() const { return gang_ ? !gang_->placed.empty() : lone_->is_placed(); }
  bool has_assumed() const { return gang_ ? gang_->assumed > 0 : lone_->assumed(); }
  bool has_nominees() const { return gang_ ? gang_->nominated > 0 : lone_->nominated.has_value(); }
  std::size_t pending_count() const { return gang_ ? gang_->waiting.size() : std::size_t{lone_->is_pending()}; }

  Members pending() const {
    if (gang_) return {gang_->waiting.begin(), gang_->waiting.end()};
    return lone_->is_pending() ? Members{lone_->pod.get()} : Members{};
  }

  /// By its PriorityClass, or else by its highest member that waits.
  bool never_preempts() const {
    if (!gang_) return lone_->pod->never_preempts;
    return gang_->class_priority ? gang_->class_never_preempts
                                 : !gang_->waiting.empty() && (*gang_->waiting.begin())->never_preempts;
  }

  /// Set on the workload itself.
  const std::optional<Duration>& own_max_wait() const {
    return gang_ ? gang_->spec.max_wait : lone_->pod->membership->max_wait;
  }
  WallTime::duration max_wait(Duration fallback = default_max_wait) const {
    if (queue()) fallback = queue()->max_wait.value_or(fallback);
    return std::chrono::floor<WallTime::duration>(own_max_wait().value_or(fallback));
  }
  /// From then on it may reserve room.
  WallTime overdue_at() const { return is_broken() ? WallTime{} : created() + max_wait(); }

  /// A lone pod that names no Queue preempts as under kube-scheduler, whether or not the Queue `default` exists.
  bool names_no_queue() const {
    return lone_ && (!queue() || (lone_->pod->membership->queue.empty() && queue()->name == default_queue));
  }

  /// Within a queue, lower goes first: priority, an unmet minimum, dominant share, length, age, and name. `length` is
  /// its run time where the shortest goes first.
  using Rank = std::tuple<std::int64_t, bool, Fraction, Duration, WallTime, std::string, std::string, std::string>;
  Rank rank(const Resources& total, Duration length = {}) const {
    const auto share = gang_ ? Fraction::largest(gang_->placed_resources, total) : Fraction{};
    return {-std::int64_t{priority()}, is_met(), share, length, created(), ns(), name(), key()};
  }

 private:
  const Gang* gang_ = nullptr;
  const PodRecord* lone_ = nullptr;
};

}  // namespace troupe
