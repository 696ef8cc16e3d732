#pragma once

#include "core/ledger/ledger.hpp"

// How long pods are expected to take up room: by their limit, else by history, else without end.
namespace troupe {

struct RunTime {
  static constexpr Duration endless = Duration::max();

  /// A limit includes the grace period.
  Duration length = endless;
  bool is_guess = false;

  WallTime end_from(WallTime start) const {
    return length == endless ? WallTime::max() : start + std::chrono::ceil<WallTime::duration>(length);
  }
};

struct ExpectedEnd {
  /// Never before the present.
  WallTime at = WallTime::max();
  bool is_guess = false;
};

/// Without the grace period.
std::optional<Duration> time_limit_of(const PodRecord& record);
RunTime run_time_of(const Ledger& ledger, const PodRecord& record);
/// That of its longest pending member.
RunTime run_time_of(const Ledger& ledger, Workload workload);

/// For a placed pod. One that has outlived its guess, or a limit that nothing enforces, is given twice as long, again
/// and again.
ExpectedEnd expected_end_of(const Ledger& ledger, const PodRecord& record, WallTime now);

/// When a bound pod that passed the reservation on a limit has broken it. `max` for any other pod.
WallTime overruns_at(const PodRecord& record);

/// What a shortest-first Queue ranks the workload by. Zero in other queues, and once it is overdue.
Duration length_in_order(const Ledger& ledger, Workload workload, WallTime now);

}  // namespace troupe
