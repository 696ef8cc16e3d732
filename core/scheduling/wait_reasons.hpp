#pragma once

#include "core/scheduling/pending_queue.hpp"

namespace troupe {

// Why the members of a gang wait, in words and in what would wake it.

std::string quota_message(const QueueTree& tree, const Gang& gang, const Excess& excess);

/// Why the gang is not to be tried at all, as a decision for no pod in particular. Nothing if it is. The message is
/// empty if it is about to be admitted.
std::optional<Decision> hold_on(const QueueUsage& usage, const Gang& gang);

/// One decision for each of the members, none with a node, after an attempt that failed and was undone. It adds what
/// the gang now waits for to `wait`. The first decision is the most telling.
std::vector<Decision> decisions_after(const Ledger& ledger, const Request& request, std::span<const Pod* const> members,
                                      RequestAttempt attempt, GangWait& wait);

}  // namespace troupe
