#pragma once

#include <set>

#include "core/federation/document.hpp"

namespace troupe {

/// A KubeFedCluster, as scheduling and propagation see it.
struct MemberState {
  std::string name;
  Labels labels;
  /// It has a health result.
  bool is_known = false;
  bool is_ready = false;
  /// It is still ready, and its last probe failed.
  bool is_doubtful = false;

  bool operator==(const MemberState&) const = default;
};

/// How to reach a member.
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
  /// Empty if it is not known.
  std::string version;
};

/// One member's health: a ready one is given up only after three failed probes in a row.
class MemberHealth {
 public:
  static constexpr int most_failures = 3;

  /// From the status that the member has.
  explicit MemberHealth(const Tree& member);

  /// Returns the status that the member should now have, as a merge patch.
  Tree note(const Probe& probe, WallTime now);

  MemberState state_of(const Tree& member) const;

 private:
  bool is_ready() const;

  Tree conditions_;
  int failures_ = 0;
};

/// The names of the members that a federated object's own placement picks. Nothing if its selector is not valid.
std::optional<std::set<std::string>> placement_of(const Tree& object, std::span<const MemberState> members);

/// Likewise by its selector alone.
std::optional<std::set<std::string>> selected_by(const Tree& object, std::span<const MemberState> members);

}  // namespace troupe
