#pragma once

#include <map>

#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"

namespace troupe {

/// Polls API discovery for the custom kinds that the server serves. Unlike a watch on CRDs, this needs no RBAC.
class Discovery final : public Caller {
 public:
  static constexpr Duration poll_every = 5s;

  void follow(Kind kind) { groups_[std::string{info_of(kind).api_version}].kinds |= bit_of(kind); }
  /// Polls the kind's group now, unless it was polled within the last half second.
  void hurry(Kind kind, Instant now);
  /// Cancel the calls in flight first.
  void clear() { groups_.clear(); }

  /// Whether every kind is known to be served or absent, and every `hurry` has had its reply.
  bool is_current() const;
  /// The kinds to list. A kind is dropped only once discovery has omitted it for a few seconds.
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
