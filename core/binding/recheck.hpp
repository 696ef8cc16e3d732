#pragma once

#include "core/placement/profile.hpp"
#include "core/scheduling/unit.hpp"

namespace troupe {

/// Whether a proposal that was made on an older view still breaks nothing, and evicts nobody for nothing. Its pods must
/// be waiting. The ledger is left as it was found.
bool still_holds(Ledger& ledger, const Profiles& profiles, const Proposal& proposal);

}  // namespace troupe
