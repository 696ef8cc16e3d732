#pragma once

#include <absl/container/node_hash_map.h>

#include "core/ledger/selector_counts.hpp"

namespace troupe {

/// The pod (anti-)affinity terms of placed pods. Equal terms are stored once, with a count of their pods on each node.
class PlacedTerms {
 public:
  struct Term {
    std::string home;
    /// A weight of 0 means a required term.
    PodTerm term;
    /// Anti-affinity.
    bool repels = false;

    bool operator==(const Term&) const = default;
  };

  /// `change` is +1 when the pod is placed on the row, and -1 when it leaves.
  void count(const Pod& pod, NodeId row, std::int32_t change) {
    for (const bool repels : {false, true}) {
      const auto& affinity = repels ? pod.constraints->pod_anti_affinity : pod.constraints->pod_affinity;
      for (const auto* terms : {&affinity.required, &affinity.preferred}) {
        for (const auto& term : *terms) {
          if (term.selector) count({pod.ns, term, repels}, row, change);
        }
      }
    }
  }

  /// Visits each term that matches the pod, with the per-node counts of the pods that have it, in no fixed order.
  template <class Visit>
  void for_each_picking(const Pod& pod, const ObjectStore& store, Visit visit) const {
    by_anchor_.for_each_candidate(*pod.labels, [&](const Owners::value_type& entry) {
      if (store.term_matches(entry.first.term, entry.first.home, pod)) visit(entry.first, entry.second);
    });
  }

 private:
  using Owners = absl::node_hash_map<Term, RowCounts>;

  void count(Term term, NodeId row, std::int32_t change) {
    const auto [entry, is_new] = owners_.try_emplace(std::move(term));
    if (is_new) by_anchor_.insert(&*entry, by_anchor_.least_crowded(*entry->first.term.selector));
    add_count(entry->second, row, change);
    if (!entry->second.empty()) return;
    by_anchor_.erase(&*entry);
    owners_.erase(entry);
  }

  Owners owners_;
  SelectorIndex<Owners::value_type> by_anchor_;
};

}  // namespace troupe
