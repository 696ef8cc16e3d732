#pragma once

#include <map>
#include <memory>
#include <span>

#include "core/ledger/hyper_nodes.hpp"

namespace troupe {

/// The networks that objects and node labels define. Each is built when it is first needed after a change.
class Networks {
 public:
  using Tree = std::shared_ptr<const DomainTree>;

  struct Choice {
    /// It has every level that is required, unless there is a fault.
    Tree tree;
    std::optional<Hold> fault;
  };

  /// The references must outlive it.
  Networks(const NodeTable& nodes, const ObjectStore& store) : nodes_{nodes}, store_{store} {}

  void objects_changed() { cache_.reset(); }

  /// The network for a gang with these requests, those of outer parts first.
  Choice choose(std::span<const TopologyRequest* const> requests) const;

  /// The one for a gang that names no level. With no objects it has only nodes.
  Tree first() const;

  const std::vector<NetworkFault>& faults() const { return cache().faults; }

 private:
  using Levels = std::vector<LabelTopology::Level>;

  struct Cache {
    std::uint64_t layout = 0;
    /// Null if there are none.
    Tree of_hyper_nodes;
    /// In the order in which a level is looked up.
    std::vector<Object> topologies;
    std::map<Levels, Tree> of_labels;
    std::vector<NetworkFault> faults;
  };

  Cache& cache() const;
  Tree of_labels(const Levels& levels) const;
  Tree first_with(std::span<const std::string> levels) const;
  Tree of_bare_keys(std::span<const TopologyRequest* const> requests) const;
  Hold missing(KindSet kinds, std::string message) const;

  const NodeTable& nodes_;
  const ObjectStore& store_;
  mutable std::optional<Cache> cache_;
};

}  // namespace troupe
