#pragma once

#include "core/binding/writes.hpp"
#include "core/dispatch/unit.hpp"
#include "core/events/event.hpp"
#include "core/placement/profile.hpp"

namespace troupe {

/// What the arbiter's rulings ask of the outside.
struct Effects {
  std::vector<Binding> binds;
  std::vector<StatusWrite> statuses;
  std::vector<Event> events;
};

/// The binder's whole state. It owns the one true ledger, and nothing gets room except through it.
class Arbiter {
 public:
  explicit Arbiter(Shared<SchedulerConfig> config) : profiles_{std::move(config)} {}

  void observe(const ObjectChange& change) { append(change); }
  /// Keeps the room of a bind that an earlier binder began.
  void adopt(const Binding& binding) { append(Assumption{binding.pod->uid, binding.node}); }

  /// Accepts each proposal whole or not at all. `view` is the log number at which they were made.
  std::vector<Verdict> judge(Sequence view, std::span<const Proposal> proposals);
  void settle(const BindResult& result);

  /// The entries since the last call.
  LogSpan take_log();
  Effects take_effects() { return std::exchange(effects_, {}); }

  const Ledger& ledger() const { return ledger_; }
  const Profiles& profiles() const { return profiles_; }

 private:
  void append(LogEntry entry);
  bool pods_unchanged(const Proposal& proposal, Sequence view) const;
  bool still_fits(const Proposal& proposal);
  void carry_out(const Proposal& proposal);
  void report_failure(const Shared<Pod>& pod, std::string_view reason, const Shared<std::string>& message);

  Ledger ledger_;
  Profiles profiles_;
  std::vector<LogEntry> log_;
  /// The log number of the last entry that could change a filter's answer.
  Sequence disturbed_at_ = 0;
  Effects effects_;
};

}  // namespace troupe
