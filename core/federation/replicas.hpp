#pragma once

#include "core/federation/members.hpp"
#include "core/federation/planner.hpp"

namespace troupe {

// What a ReplicaSchedulingPreference reads and writes.

/// Throws FieldError.
Preference preference_in(const Tree& object);

/// The ready members that it may use. `space` is the target's FederatedNamespace, or null.
std::vector<std::string> contenders_for(const Preference& preference, const Tree& target, const Tree* space,
                                        std::span<const MemberState> members);

/// The selector of the pods that must be counted to know how a copy stands. Nothing if all its replicas are ready.
std::optional<Selector> pods_to_count(const Tree& copy);

/// `pods` are those of that selector.
Contender observe_copy(std::string member, const Tree& copy, std::span<const Tree> pods, WallTime now);

/// The target with the plan as its placement and overrides, and all else as it was. Nothing if it has that already.
std::optional<Tree> with_plan(const Tree& target, const ReplicaPlan& plan);

}  // namespace troupe
