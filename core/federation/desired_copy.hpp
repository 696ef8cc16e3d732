#pragma once

#include <variant>

#include "core/federation/type_config.hpp"

namespace troupe {

inline constexpr std::string_view managed_label = "kubefed.io/managed";

inline bool is_managed(const Tree& copy) { return part(copy, "metadata", "labels", managed_label) == "true"; }

/// Why the object's overrides are invalid, or empty. Invalid overrides fail propagation to every member cluster.
std::string fault_in_overrides(const Tree& federated);

/// Why the copy for a member cluster cannot be built.
struct CopyFailure {
  /// The value for that cluster in the federated object's status.
  std::string status;
  std::string cause;
};

/// The object as it should be in the member cluster. `live` is the managed copy that is there now, or null.
std::variant<Tree, CopyFailure> desired_copy(const TypeConfig& type, const Tree& federated, const std::string& member,
                                             const Tree* live);

/// A hash of the template and overrides, which changes when the member cluster's copy needs an update.
std::size_t desired_hash(const Tree& federated, const std::string& member);

/// The copy's UID, generation (or else resourceVersion) and labels, to detect edits by others.
std::string observed_version(const Tree& copy);

}  // namespace troupe
