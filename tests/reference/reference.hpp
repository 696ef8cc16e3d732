#pragma once

#include <map>
#include <ostream>

#include "core/model/object.hpp"

namespace troupe::test::naive {

/// What one attempt came to.
struct Attempt {
  std::string pod;
  std::string node;
  std::string message;
  std::string nomination;
  std::vector<std::string> victims;

  bool operator==(const Attempt&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Attempt& attempt) {
    return out << attempt.pod << " -> '" << attempt.node << "' nominated '" << attempt.nomination << "' evicting ["
               << join(attempt.victims, " ") << "]: " << attempt.message;
  }
};

/// kube-scheduler's default profile, written from its rules as plainly as can be: one pod and one node at a time, with
/// no index or cache. It shares nothing with the engine but the model. Of equal nodes it takes the first.
class Reference {
 public:
  Reference(const std::vector<Object>& objects, bool packs = false);

  /// Tries every waiting pod once, in the queue's order.
  std::vector<Attempt> play_round();
  /// Puts the pod on its best node, without preemption. False if it fits nowhere.
  bool place(const std::string& uid);

  /// Removes the victims so far, and returns them.
  std::vector<Pod> bury();

  /// In input order, with their nodes and nominations.
  const std::vector<Pod>& pods() const { return pods_; }

 private:
  using Placed = std::vector<std::pair<const Pod*, const Node*>>;
  struct Refusal {
    std::vector<std::string> reasons;
    bool resolvable = true;
  };

  Attempt attempt(Pod& pod);
  Placed placed() const;
  bool picks(const PodTerm& term, const Pod& owner, const Pod& other) const;

  // In filters.cpp.
  Refusal judge(const Pod& pod, const Node& node, const Placed& placed) const;
  Refusal filter(const Pod& pod, const Node& node, const Placed& placed) const;
  Refusal filter_spread(const Pod& pod, const Node& node, const Placed& placed) const;
  Refusal filter_affinity(const Pod& pod, const Node& node, const Placed& placed) const;
  std::vector<SpreadConstraint> spreads_of(const Pod& pod, bool hard) const;
  std::map<std::string, std::int64_t> domain_counts(const Pod& pod, const SpreadConstraint& spread,
                                                    const std::vector<SpreadConstraint>& needed,
                                                    const Placed& placed) const;

  // In scores.cpp.
  using Nodes = std::vector<const Node*>;
  const Node* best_of(const Pod& pod, const Nodes& feasible, const Placed& placed) const;
  std::vector<std::int64_t> spread_scores(const Pod& pod, const Nodes& feasible, const Placed& placed) const;
  std::vector<std::int64_t> affinity_scores(const Pod& pod, const Nodes& feasible, const Placed& placed) const;
  std::int64_t image_score(const Pod& pod, const Node& node) const;

  // In preemption.cpp.
  struct Eviction {
    std::vector<const Pod*> victims;
    int over_budget = 0;
    std::vector<std::string> reasons;
  };
  std::string preempt(Pod& pod, const std::vector<Refusal>& refusals, Attempt& attempt);
  Eviction victims_on(const Pod& pod, const Node& node) const;

  /// NodeResourcesFit scores by MostAllocated.
  bool packs_;
  std::vector<Node> nodes_;
  std::vector<Pod> pods_;
  std::vector<Service> services_;
  std::vector<DisruptionBudget> budgets_;
  std::map<std::string, Labels> namespaces_;
};

std::string tally_message(std::size_t nodes, const std::vector<std::string>& reasons);
std::int64_t pods_counted(const Pod& pod, const SpreadConstraint& spread, const Pod& other);
bool share_domain(const Node& a, const Node& b, const std::string& key);

}  // namespace troupe::test::naive
