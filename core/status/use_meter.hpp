#pragma once

#include <absl/container/node_hash_map.h>

#include "core/ledger/ledger.hpp"
#include "core/status/resource_seconds.hpp"

namespace troupe {

/// For the binder: follows what the bound pods of each namespace take up in each queue.
class UseMeter {
 public:
  /// The ledger must outlive it.
  explicit UseMeter(const Ledger& ledger) : ledger_{ledger} {}

  /// Call after the ledger applies each entry.
  void note(const LogEntry& entry, const Changes& changes);
  bool has_changes() const { return !changed_.empty(); }
  /// Passes on the accounts that have changed since the last call.
  void report(ResourceSeconds& seconds, WallTime now);

 private:
  using Accounts = absl::node_hash_map<ResourceSeconds::Account, Resources>;
  struct Counted {
    Accounts::value_type* account;
    Shared<Demand> demand;
    /// As in its PodRecord.
    std::shared_ptr<const Amounts> charge;
  };

  void note(const std::string& uid);
  void count(const Counted& counted, int sign);

  const Ledger& ledger_;
  Accounts accounts_;
  absl::flat_hash_set<Accounts::value_type*> changed_;
  /// By UID.
  absl::flat_hash_map<std::string, Counted> pods_;
};

}  // namespace troupe
