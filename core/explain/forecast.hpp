#pragma once

#include "core/config/config.hpp"
#include "core/ledger/ledger.hpp"

namespace troupe {

struct StartEstimate {
  WallTime at;
  /// It rests on history, and not on limits alone.
  bool is_guess = false;
  /// The workload whose end lets it start. Empty if no end does.
  Shared<std::string> after;

  std::string_view basis() const { return is_guess ? "history" : "limits"; }
};

/// When the pending pods would start if nothing more arrived, and each pod ran for as long as expected.
class Forecast {
 public:
  Forecast() = default;
  /// Runs the scheduler and the binder on copies of the ledger. Extenders are not asked.
  Forecast(const Ledger& ledger, SchedulerConfig config, WallTime now);

  /// Whether the pod was waiting when this was made.
  bool covers(const std::string& uid) const { return starts_.contains(uid); }
  /// Null if it did not start.
  const StartEstimate* start_of(const std::string& uid) const;
  /// It stopped at its limit of work, with pods still to start.
  bool is_cut_short() const { return is_cut_short_; }

 private:
  class Run;

  absl::flat_hash_map<std::string, std::optional<StartEstimate>> starts_;
  bool is_cut_short_ = false;
};

/// Keeps a forecast for as long as it is current, or was dear to make.
class ForecastCache {
 public:
  /// `clock` gives the present. A forecast that does not cover `uid`, unless that is empty, is made again.
  const Forecast& get(const Ledger& ledger, const SchedulerConfig& config, const std::function<WallTime()>& clock,
                      const std::string& uid = "");

 private:
  Forecast forecast_;
  Sequence sequence_ = 0;
  WallTime made_at_;
  WallTime::duration cost_{};
};

}  // namespace troupe
