#pragma once

#include <optional>
#include <string>

#include "core/config/config.hpp"

namespace troupe {

struct Lease {
  std::string holder;
  std::chrono::seconds duration{};
  WallTime acquired;
  WallTime renewed;
  std::int64_t transitions = 0;
  /// The JSON as last read, so that an update keeps its resourceVersion and other fields. Empty for a new Lease.
  std::string stored;
  /// The annotation that stores a scheduler config set through troupe's API, or empty.
  std::string config;
};

/// Reads the Lease, or writes it if one is given.
struct LeaseCall {
  std::string ns;
  std::string name;
  std::optional<Lease> write;
  Duration timeout{};
};

struct LeaseReply {
  /// Absent after an error, or if there is no such Lease.
  std::optional<Lease> lease;
  std::string error;
};

/// The rules of Lease leader election. Expiry goes by this process's own clock, never by the dates on the Lease.
class Elector {
 public:
  Elector(ElectionConfig config, std::string identity) : config_{std::move(config)}, identity_{std::move(identity)} {}

  /// Given the Lease as just read (absent if none), the Lease to write to acquire or renew it, if that is allowed.
  std::optional<Lease> try_acquire_or_renew(const std::optional<Lease>& read, Instant now, WallTime date);
  /// Call it once the write has succeeded. `round_began` precedes the read, so a slow reply cannot extend leadership.
  void won(Instant round_began) { term_ends_ = round_began + config_.renew_deadline; }
  /// Stops leading. Returns the Lease to write to release it at once, if this process holds it.
  std::optional<Lease> resign(const std::optional<Lease>& read, WallTime date);

  bool leads(Instant now) const { return now < term_ends_; }
  Instant term_ends() const { return term_ends_; }
  /// When another holder's Lease expires unless it is renewed.
  Instant rival_expires() const { return changed_at_ + last_seen_.duration; }

 private:
  ElectionConfig config_;
  std::string identity_;
  Lease last_seen_;
  Instant changed_at_;
  Instant term_ends_ = Instant::min();
};

}  // namespace troupe
