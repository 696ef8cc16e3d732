#pragma once

#include "adapters/cache/object_cache.hpp"
#include "cli/table.hpp"

namespace troupe {

class Ledger;

/// Gives an empty ledger all that the cache holds, as of that date.
void fill(Ledger& ledger, const ObjectCache& cache, WallTime date = {});

/// What the two tables below hold, for `-o json`.
nlohmann::ordered_json queue_items(const Ledger& ledger);
nlohmann::ordered_json quota_items(const Ledger& ledger);

// Each table has a header row.

/// The tree of Queues, with shares and usage as the scheduler counts them.
std::vector<Cells> queue_table(const Ledger& ledger);

/// The quota trees, with their figures.
std::vector<Cells> quota_table(const Ledger& ledger);

/// Those that are defined.
std::vector<const Gang*> gangs_by_age(const Ledger& ledger);

/// The gangs, each with the phase in its PodGroup's status if that has one.
std::vector<Cells> gang_table(const Ledger& ledger);

}  // namespace troupe
