#pragma once

#include <map>

#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"

namespace troupe {

/// Polls API discovery for the custom kinds that the server serves, and its version. Unlike a watch on CRDs, this
/// needs no RBAC.
class Discovery final : public Caller {
 public:
  static constexpr Duration poll_every = 5s;

  /// For kinds that matter only once a pod names them, until one has. Polls count against the rate limit.
  static constexpr Duration idle_poll_every = 60s;

  void follow(Kind kind, bool is_idle);
  void follow_version() { version_due_ = Instant::min(); }
  std::int32_t kubernetes_version() const { return version_; }
  /// Polls the kind's group now, unless it was polled within the last half second.
  void hurry(Kind kind, Instant now);
  /// Cancel the calls in flight first.
  void clear() {
    groups_.clear();
    version_due_ = never;
  }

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
    bool is_idle = true;

    void read(const HttpReply& reply, Instant now);
  };

  void read_version(const HttpReply& reply, Instant now);

  /// By API version.
  std::map<std::string, Group> groups_;
  std::int32_t version_ = default_kubernetes_version;
  Instant version_due_ = never;
  bool has_asked_version_ = false;
};

}  // namespace troupe
