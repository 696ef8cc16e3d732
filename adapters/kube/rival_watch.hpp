#pragma once

#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"
#include "core/election/lease_sighting.hpp"
#include "runtime/environment.hpp"

namespace troupe {

/// Polls whether another scheduler holds its Lease.
class RivalWatch final : public Caller {
 public:
  static constexpr Duration poll_every = 5s;

  /// `usual_namespace` is read if Leases may not be listed.
  RivalWatch(const Environment& environment, std::string_view usual_namespace, std::string_view lease)
      : environment_{environment}, usual_namespace_{usual_namespace}, lease_{lease} {}

  /// Cancel its calls before turning it off.
  void set_on(bool on);
  /// False from when it is turned on until the first answer.
  bool is_known() const { return known_; }
  bool is_alive() const { return alive_; }

  Instant next_due() const override { return due_; }
  std::optional<Call> next_call(Instant now) override;

 private:
  bool is_live(const Field& lease, Instant now);

  const Environment& environment_;
  std::string_view usual_namespace_;
  std::string_view lease_;
  bool on_ = false;
  bool known_ = true;
  bool alive_ = false;
  /// Leases may not be listed, so only the usual namespace is read.
  bool narrowed_ = false;
  Instant due_ = never;
  /// By namespace.
  std::map<std::string, LeaseSighting> sightings_;
};

}  // namespace troupe
