#pragma once

#include "adapters/cache/object_cache.hpp"
#include "cli/table.hpp"

namespace troupe {

class Ledger;

/// Gives an empty ledger all that the cache holds, as of that date.
void fill(Ledger& ledger, const ObjectCache& cache, WallTime date = {});

// Each has a header row.

/// The tree of Queues, with shares and usage as the scheduler counts them.
std::vector<Cells> queue_table(const Ledger& ledger);

/// The quota trees, with their figures.
std::vector<Cells> quota_table(const Ledger& ledger);

/// The PodGroups of both kinds, as their status has them.
std::vector<Cells> gang_table(const ObjectCache& cache);

}  // namespace troupe
