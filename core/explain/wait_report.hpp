#pragma once

#include "core/placement/decision.hpp"
#include "core/placement/profile.hpp"

namespace troupe {

/// What keeps a pod pending, in the order checked.
enum class WaitCause : std::uint8_t {
  none,
  scheduler,
  gate,
  victims,
  group,
  queue,
  quota,
  members,
  reservation,
  topology,
  nodes,
  devices,
  extender
};

inline std::string_view name_of(WaitCause blocker) {
  constexpr std::array<std::string_view, 13> names{"none",  "scheduler", "gate",    "victims",     "group",
                                                   "queue", "quota",     "members", "reservation", "topology",
                                                   "nodes", "devices",   "extender"};
  return names.at(static_cast<std::size_t>(blocker));
}

/// One change to the cluster.
struct Remedy {
  enum class Verb : std::uint8_t {
    /// Text only, with no object change.
    none,
    patch,
    /// `patch` holds the new object's fields.
    create,
    remove,
    /// `count` more nodes like the one named.
    copy,
  };

  std::string text;
  Verb verb = Verb::none;
  Kind kind = Kind::pod;
  std::string ns;
  std::string name;
  /// A JSON merge patch.
  std::string patch;
  std::int64_t count = 0;
  /// The words of a command that does it better than a patch would, or that shows how to.
  std::vector<std::string> command;
};

/// Why a pod or a gang waits.
struct WaitReport {
  WaitCause blocker = WaitCause::none;
  std::string summary;
  /// 1-based position among the `waiting` entries of `line`, or 0 if it is not queued.
  std::size_t place = 0;
  std::size_t waiting = 0;
  std::string line;
  /// The first is for the blocker, and the others for what would block it next.
  std::vector<Remedy> remedies;
  /// A simulation with the remedies applied placed the pod.
  bool is_verified = false;
  /// For the blocker `topology`: the domains with the most room for its members, and that room.
  std::vector<std::pair<std::string, std::int64_t>> domains;
};

// These work in a transaction, and leave the ledger as it was.

WaitReport wait_report_of(Ledger& ledger, const Profiles& profiles, const std::string& uid, WallTime now);

/// Filters and scores every node for the pod, ignoring its own usage if it is bound. The decision names its current
/// node, or the one it would get.
Decision dry_run(Ledger& ledger, const Profiles& profiles, const std::string& uid);

/// For a PodGroup none of whose pods waits or runs.
WaitReport wait_report_of_idle(const Ledger& ledger, const Gang& gang);

/// The member that best explains why the gang waits, or else a placed one. Null if there is neither.
const Pod* representative_of(const Ledger& ledger, const Gang& gang);

}  // namespace troupe
