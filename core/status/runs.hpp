#pragma once

#include "core/ledger/gang.hpp"
#include "core/ledger/log.hpp"

namespace troupe {

// A PodGroup that has completed stays Completed. New pods under it are a new run, in which the old count for nothing.

/// The entry that ends the gang's run or begins a new one, if either is due.
std::optional<Completion> review_run(const Gang& gang);

/// For a PodGroup that troupe sees for the first time: the entry that takes out the pods of its earlier runs, if it
/// has some. They are those that its status no longer counts.
std::optional<Completion> recall_run(const Gang& gang, const GroupStatus& status);

}  // namespace troupe
