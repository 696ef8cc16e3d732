#pragma once

#include <map>

#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"

namespace troupe {

/// Polls which custom kinds the server has. Unlike a watch on CRDs, this needs no RBAC.
class Discovery final : public Caller {
 public:
  static constexpr Duration poll_every = 5s;

  void follow(Kind kind) { groups_[std::string{info_of(kind).api_version}].kinds |= bit_of(kind); }
  /// Asks again now, unless it has within the last half second.
  void hurry(Kind kind, Instant now);
  /// Cancel its calls first.
  void clear() { groups_.clear(); }

  /// Whether it knows of each kind if the server has it, and has an answer since any was hurried.
  bool is_current() const;
  /// The kinds to list. One is left out only once the server has said for seconds that it lacks it.
  KindSet served() const;

  Instant next_due() const override;
  std::optional<Call> next_call(Instant now) override;

 private:
  struct Group {
    KindSet kinds = 0;
    KindSet served = 0;
    KindSet absent = 0;
    FailureStreak denials;
    FailureStreak errors;
    Instant due = Instant::min();
    Instant asked_at = Instant::min();
    bool is_hurried = false;

    void read(const HttpReply& reply, Instant now);
  };

  /// By API version.
  std::map<std::string, Group> groups_;
};

}  // namespace troupe
