#pragma once

#include "core/federation/members.hpp"
#include "core/federation/type_config.hpp"

namespace troupe {

inline constexpr std::string_view sync_finalizer = "kubefed.io/sync-controller";

/// The member clusters that a federated object is placed in.
struct Placement {
  std::set<std::string> members;
  /// The reason for the Propagation condition if placement failed, or empty.
  std::string fault;

  /// `space` is the object's FederatedNamespace, or null.
  static Placement of(const TypeConfig& type, const Tree& federated, const Tree* space,
                      std::span<const MemberState> members);

  bool is_unknown() const { return fault == "ComputePlacementFailed"; }
};

/// System namespaces are not propagated: their FederatedNamespace only supplies placement.
bool is_system_namespace(std::string_view name, std::string_view federation_namespace);

inline bool is_orphaning(const Tree& federated) {
  return part(federated, "metadata", "annotations", "kubefed.io/orphan") == "true";
}

/// The federated object's new status, given the status in each member cluster. Nothing if it is unchanged.
std::optional<Tree> propagation_status(const Tree& federated, const Placement& placement,
                                       const std::map<std::string, std::string>& members, WallTime now);

/// Warnings about the template's annotations and finalizers, which are not propagated.
std::vector<Event> template_warnings(const Tree& federated);

}  // namespace troupe
