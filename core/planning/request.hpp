#pragma once

#include "core/ledger/run_time.hpp"
#include "core/placement/plugin.hpp"

namespace troupe {

/// The pods of a workload to place now: all that it lacks for its minimum or, once that is met, one more or one part.
struct Request {
  Workload workload;
  /// Those to choose from.
  Members members;
  Yields yields = Yields::to_priority;

  // Only for a workload in a queue.
  Resources resources;
  /// The part of `resources` that is not yet counted as the queue's use.
  Resources unnominated;
  /// One pod's requests for each set of resource names that its pods request.
  std::vector<Resources> shapes;
  bool has_nominees = false;
  /// See `length_in_order`.
  Duration length{};
  /// The holder of the reservation goes before it.
  bool is_behind = false;

  /// Parts of its gang that it is to do without.
  std::vector<const Part*> skipped;
  /// How many entries of each `firstAvailable` to leave out.
  int skipped_entries = 0;

  static Request of(const Ledger& ledger, Workload workload, Members members, std::vector<const Part*> skipped = {});
  /// The one that would place the waiting pod.
  static Request with(const Ledger& ledger, const PodRecord& record);
  /// Nothing if there is no reservation.
  static std::optional<Request> of_reservation(const Ledger& ledger);

  const QueueNode* queue() const { return workload.queue(); }

  bool has_parts() const { return workload.gang() && workload.gang()->parts_in_force(); }
  /// What it is to place, as things stand. Nothing if it cannot do without the skipped parts.
  std::optional<Shortfall> try_lacking() const;
  Shortfall lacking() const { return try_lacking().value(); }
  /// The highest `skipped_entries` that is worth trying.
  int most_skipped_entries() const;
  bool has_claims() const;
  /// No choice of parts and members takes fewer pods.
  std::int64_t fewest_pods() const;

  /// Offers members to `try_member`, those of lacking parts and roles first, until there are enough. It gets the pod
  /// and what is still lacking, and returns whether the pod has a node, or nothing to stop. Returns whether there were
  /// enough.
  template <class Try>
  bool fill(Try try_member) const {
    auto lacking = this->lacking();
    absl::InlinedVector<bool, 16> tried(members.size());
    for (int pass = lacking.passes(); pass-- > 0;) {
      for (std::size_t i = 0; i < members.size(); ++i) {
        if (tried[i] || !lacking.wants(*members[i], pass)) continue;
        tried[i] = true;
        const std::optional<bool> has_node = try_member(*members[i], lacking);
        if (!has_node) return false;
        if (*has_node) lacking.count(*members[i], +1);
      }
    }
    return lacking.size() == 0;
  }

  /// The members that `fill` takes if each has a node. Empty if there are too few.
  std::vector<const Pod*> first_choice() const;

  bool is_within_share(const QueueNode& level) const;
  /// Of two requests under different children of one queue, the lower goes first. `level` is that child.
  using Rank = std::tuple<bool, std::int64_t, double, Fraction, WallTime, std::string_view>;
  static Rank rank_at(const QueueNode& level, bool is_within_share, std::int32_t leaf_priority);
  Rank rank_at(const QueueNode& level) const {
    return rank_at(level, is_within_share(level), queue()->object->spec.priority);
  }
  /// One of the two may be a pod in no queue.
  bool goes_before(const Request& other, const Resources& total) const;
  /// Makes it yield to the reservation if the holder goes before it, unless it ends in time.
  void yield_to(const Ledger& ledger, const std::optional<Request>& holder, const RunTime& time, WallTime now);
  /// It is behind the holder, and may use the reserved room since it ends in time.
  bool passes() const { return is_behind && yields < Yields::to_reserved_start; }
  Request without_reservation() const {
    auto free = *this;
    free.yields = std::min(yields, Yields::to_nominees);
    return free;
  }
  /// Evictions delay its start by an unknown time, and an awaited victim frees nothing new, so it yields in full.
  Request for_evictions() const {
    auto strict = *this;
    if (is_behind) strict.yields = Yields::to_reservation;
    return strict;
  }
};

/// So that nothing starves, guesses count for only this long after a workload got the reservation.
inline constexpr auto longest_guessing = 48h;

/// Whether guesses may delay the holder of the reservation.
inline bool may_guess_for(Workload holder, WallTime since, WallTime now) {
  return !holder.is_broken() && !holder.own_max_wait() && now < since + longest_guessing;
}

/// For a workload that is behind the holder of the ledger's reservation, and would run for `time` from now.
Yields yields_behind(const Ledger& ledger, Workload holder, Workload workload, const RunTime& time, WallTime now);

}  // namespace troupe
