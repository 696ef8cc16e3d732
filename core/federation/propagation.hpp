#pragma once

#include "core/federation/members.hpp"
#include "core/federation/type_config.hpp"

namespace troupe {

inline constexpr std::string_view sync_finalizer = "kubefed.io/sync-controller";

/// Where a federated object belongs.
struct Placement {
  std::set<std::string> members;
  /// The reason for the condition Propagation, or empty.
  std::string fault;

  /// `space` is the object's FederatedNamespace, or null.
  static Placement of(const TypeConfig& type, const Tree& federated, const Tree* space,
                      std::span<const MemberState> members);

  bool is_unknown() const { return fault == "ComputePlacementFailed"; }
};

/// A FederatedNamespace of these only supplies placement.
bool is_system_namespace(std::string_view name, std::string_view federation_namespace);

inline bool is_orphaning(const Tree& federated) {
  return part(federated, "metadata", "annotations", "kubefed.io/orphan") == "true";
}

/// The status that the object should have, given each listed member's. Nothing if it has that already.
std::optional<Tree> propagation_status(const Tree& federated, const Placement& placement,
                                       const std::map<std::string, std::string>& members, WallTime now);

/// About what its template has in vain.
std::vector<Event> template_warnings(const Tree& federated);

}  // namespace troupe
