#pragma once

#include <variant>

#include "core/federation/type_config.hpp"

namespace troupe {

inline constexpr std::string_view managed_label = "kubefed.io/managed";

inline bool is_managed(const Tree& copy) { return part(copy, "metadata", "labels", managed_label) == "true"; }

/// Why the object's overrides fail every member, or empty.
std::string fault_in_overrides(const Tree& federated);

/// Why a member's copy cannot be built.
struct CopyFailure {
  /// As the federated object's status has it.
  std::string status;
  std::string cause;
};

/// What the member should hold. `live` is its managed copy, or null.
std::variant<Tree, CopyFailure> desired_copy(const TypeConfig& type, const Tree& federated, const std::string& member,
                                             const Tree* live);

/// Differs whenever the federated object calls for another copy in the member.
std::size_t recipe_of(const Tree& federated, const std::string& member);

/// Differs whenever someone else has changed what troupe keeps of a copy.
std::string stamp_of(const Tree& copy);

}  // namespace troupe
