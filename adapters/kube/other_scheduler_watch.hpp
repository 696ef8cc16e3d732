#pragma once

#include <map>

#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"
#include "core/election/lease_observer.hpp"
#include "runtime/environment.hpp"

namespace troupe {

/// How to tell that a scheduler which troupe replaces is running.
struct OtherScheduler {
  std::string_view usual_namespace;
  std::string_view lease;
  /// The value of its pods' label `app`, or Koordinator's `koord-app`.
  std::string_view app;
};

/// Tracks whether another scheduler holds its Lease, or has a running pod.
class OtherSchedulerWatch final : public Caller {
 public:
  static constexpr Duration poll_every = 5s;

  OtherSchedulerWatch(const Environment& environment, OtherScheduler rival)
      : environment_{environment}, rival_{rival} {}

  /// Cancel the calls in flight before turning it off.
  void set_on(bool on);
  /// Call it for each pod event from the cache.
  void pod_changed(const Pod& pod, bool removed);
  void forget_pods() { pods_.clear(); }

  /// False from when it is turned on until the first answer about the Lease.
  bool is_known() const { return known_; }
  /// The evidence that the other scheduler is running, for a message. Empty if there is none.
  std::string sign_of_life(Instant now) const;

  Instant next_due() const override { return due_; }
  std::optional<Call> next_call(Instant now) override;

 private:
  void on_reply(const HttpReply& reply, Instant now);
  /// Nothing if the reply does not tell.
  std::optional<bool> is_held(const HttpReply& reply, Instant now);

  const Environment& environment_;
  OtherScheduler rival_;
  bool on_ = false;
  bool known_ = true;
  bool holds_lease_ = false;
  /// Listing Leases has been refused for a few seconds, so the next call gets the Lease in `usual_namespace`.
  bool narrowed_ = false;
  FailureStreak refusals_;
  Instant due_ = never;
  /// By namespace.
  std::map<std::string, LeaseObserver> sightings_;
  /// The other scheduler's pods by name, each with the time from which it counts as stuck terminating.
  std::map<std::string, WallTime> pods_;
};

}  // namespace troupe
