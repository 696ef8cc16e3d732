#pragma once

#include <set>

#include "core/federation/document.hpp"

namespace troupe {

/// A KubeFedCluster, as scheduling and propagation see it.
struct MemberState {
  std::string name;
  Labels labels;
  /// False until the cluster has a health condition.
  bool is_known = false;
  bool is_ready = false;
  /// Still ready, although the last probe failed.
  bool is_doubtful = false;

  bool operator==(const MemberState&) const = default;
};

/// The endpoint and credentials of a member cluster.
struct MemberAccess {
  std::string endpoint;
  std::string ca;
  std::string token;
  bool skips_verification = false;
  bool skips_name = false;
  bool skips_validity = false;

  /// `secret` is null if there is none. Throws InputError, which never holds the token.
  static MemberAccess of(const Tree& member, const Tree* secret);

  bool operator==(const MemberAccess&) const = default;
};

struct Probe {
  enum class Outcome : std::uint8_t { ready, not_ready, unreachable, malformed };

  Outcome outcome = Outcome::ready;
  std::string cause;
  /// The cluster's Kubernetes version, or empty if unknown.
  std::string version;
};

/// A member cluster's health. A ready cluster turns not ready only after three failed probes in a row.
class MemberHealth {
 public:
  static constexpr int most_failures = 3;

  /// Starts from the conditions in the KubeFedCluster's status.
  explicit MemberHealth(const Tree& member);

  /// Records a probe, and returns the KubeFedCluster's new status as a merge patch.
  Tree note(const Probe& probe, WallTime now);

  MemberState state_of(const Tree& member) const;

 private:
  bool is_ready() const;

  Tree conditions_;
  int failures_ = 0;
};

/// The member clusters that a federated object's `spec.placement` selects. Nothing if its selector is invalid.
std::optional<std::set<std::string>> placement_of(const Tree& object, std::span<const MemberState> members);

/// The same by `clusterSelector` alone, ignoring the list of clusters.
std::optional<std::set<std::string>> selected_by(const Tree& object, std::span<const MemberState> members);

}  // namespace troupe
