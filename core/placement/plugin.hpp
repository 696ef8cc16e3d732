#pragma once

#include <memory>

#include "core/config/config.hpp"
#include "core/ledger/ledger.hpp"
#include "core/placement/scan.hpp"
#include "core/placement/scores.hpp"
#include "core/placement/sieve.hpp"

namespace troupe {

/// A pod, and the state that it is judged against.
struct Subject {
  const Pod& pod;
  const Ledger& ledger;

  const NodeTable& nodes() const { return ledger.nodes(); }
  const Constraints& constraints() const { return *pod.constraints; }
};

/// A scheduling rule. It holds its arguments and no other state, and overrides the stages that it serves.
class Plugin {
 public:
  Plugin() = default;
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;
  virtual ~Plugin() = default;

  /// Runs before any plugin's `filter`.
  virtual void pre_filter(const Subject&, Sieve&) const {}
  virtual void filter(const Subject&, Sieve&) const {}
  /// The changes after which a node that this plugin rejected may pass. A new node always may.
  virtual ChangeKinds retry_on() const { return 0; }

  /// The scores come in skipped.
  virtual void score(const Subject&, const NodeSet& /*feasible*/, Scores&) const {}

  /// A stage that reads only the pod's demand and the resource columns can join the cached, vectorised scan.
  /// It returns true, and the engine then calls the plain stage only to explain.
  virtual bool plan_filter(const Subject&, ScanPlan&) const { return false; }
  virtual bool plan_score(const Subject&, std::int64_t /*weight*/, ScanPlan&) const { return false; }
};

}  // namespace troupe
