#pragma once

#include <map>

#include "core/placement/diagnosis.hpp"
#include "core/placement/engine.hpp"
#include "core/placement/queueing_hint.hpp"
#include "core/planning/planner.hpp"
#include "tests/support/builders.hpp"

namespace troupe::test {

/// A ledger with some objects in it, and a profile to judge pods against it.
class Bench {
 public:
  explicit Bench(const std::vector<Object>& objects, std::string_view profile_yaml = "")
      : profiles{profile_with(profile_yaml)} {
    for (const auto& object : objects) put(object);
  }

  Changes apply(const LogEntry& entry) {
    Changes changes;
    ledger.apply(entry, changes);
    return changes;
  }
  Changes put(const Object& object) { return apply(ObjectChange{object}); }
  Changes remove(const Object& object) { return apply(ObjectChange{object, true}); }

  const Profile& profile() const { return *profiles.serving(*pod("any").build()); }
  /// The probe is in the ledger only meanwhile.
  Plan plan(const PodBuilder& probe) {
    const auto pod = probe.build();
    Transaction transaction{ledger};
    transaction.suppose(ObjectChange{pod});
    const auto request = Request::of(ledger, Workload{*ledger.find_pod(pod->uid)}, {pod.get()});
    const auto mark = transaction.mark();
    auto result = planner_.allocate(transaction, request, {Engine::Effort::extenders});
    transaction.rollback(mark);
    if (!result.fits()) planner_.make_room(transaction, request, result, {});
    return result;
  }
  Decision decide(const PodBuilder& probe) { return plan(probe).decisions.front(); }
  /// Without preemption's verdict.
  std::string message(const PodBuilder& probe) {
    return *planner_.engine().decide(profile(), {*probe.build(), ledger}, Engine::Effort::plugins).message;
  }

  /// Whether the probe, which must fit nowhere, would be woken by what `change` does.
  template <class Change>
  bool wakes(const PodBuilder& probe, Change change) {
    const auto failure = decide(probe);
    if (!failure.node.empty()) throw std::logic_error{"the probe fits already"};
    const Changes changes = change();
    return queueing_hint(profile(), {*probe.build(), ledger}, failure.rejecters, changes);
  }

  /// The feasible nodes' names, with spaces between.
  std::string feasible(const PodBuilder& probe) const {
    std::vector<std::string> names;
    for (const auto& verdict : explain(profile(), {*probe.build(), ledger}).nodes) {
      if (verdict.feasible()) names.push_back(verdict.node);
    }
    return join(names, " ");
  }

  /// The plugin's weighted score for each feasible node. None if it is skipped.
  std::vector<std::int64_t> scores(const PodBuilder& probe, PluginId plugin) const {
    const auto [scorers, nodes, stages] = explain(profile(), {*probe.build(), ledger});
    const std::size_t column = std::ranges::find(scorers, plugin) - scorers.begin();
    std::vector<std::int64_t> scores;
    for (const auto& verdict : nodes) {
      if (column < verdict.scores.size()) scores.push_back(verdict.scores[column]);
    }
    return scores;
  }

  Ledger ledger;
  Profiles profiles;

 private:
  Planner planner_{ledger, profiles};
};

}  // namespace troupe::test
