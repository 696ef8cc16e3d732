#pragma once

#include "core/federation/members.hpp"
#include "core/federation/planner.hpp"

namespace troupe {

// The inputs and outputs of the replica planner, read from and written to API objects.

/// Throws FieldError.
Preference preference_in(const Tree& object);

/// The ready member clusters that the preference may use. `space` is the target's FederatedNamespace, or null.
std::vector<std::string> contenders_for(const Preference& preference, const Tree& target, const Tree* space,
                                        std::span<const MemberState> members);

/// The selector for listing a copy's pods. Nothing if all its replicas are ready, since no list is needed then.
std::optional<Selector> pods_to_count(const Tree& copy);

/// A cluster's ready replicas and capacity. `pods` are those that `pods_to_count` selects.
MemberReplicas observe_copy(std::string member, const Tree& copy, std::span<const Tree> pods, WallTime now);

/// The target with the plan written into its placement and overrides. Nothing if that changes nothing.
std::optional<Tree> with_plan(const Tree& target, const ReplicaPlan& plan);

}  // namespace troupe
