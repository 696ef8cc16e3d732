#pragma once

#include "core/placement/profile.hpp"
#include "core/planning/blocker.hpp"

namespace troupe {

/// Whether the changes could lift one of the blockers of a workload in a queue. It takes the room that they free off
/// what a NoRoom is short by. Blockers that call for a search, or that changes do not show, are left to the caller.
bool could_lift(const Ledger& ledger, const Profiles& profiles, Workload workload, Yields yields,
                std::vector<Blocker>& blockers, const Changes& changes);

}  // namespace troupe
