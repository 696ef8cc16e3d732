#pragma once

#include "core/ledger/gang.hpp"
#include "core/ledger/log.hpp"

namespace troupe {

// A completed PodGroup stays Completed until new pods start a new run, in which the old pods do not count.

/// The entry that ends the gang's run or begins a new one, if either is due.
std::optional<Completion> review_run(const Gang& gang);

/// For a PodGroup seen for the first time: the log entry that drops the pods of its earlier runs, if any. These are the
/// finished pods that its status no longer counts.
std::optional<Completion> recall_run(const Gang& gang, const GroupStatus& status);

/// For the same PodGroup, once that is applied: the Succeeded members that its status counts and that have no pod.
std::optional<SucceededGone> recall_succeeded(const Gang& gang, const GroupStatus& status);

}  // namespace troupe
