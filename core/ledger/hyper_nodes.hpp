#pragma once

#include "core/ledger/domain_tree.hpp"
#include "core/ledger/node_table.hpp"
#include "core/ledger/object_store.hpp"

namespace troupe {

/// What is wrong with one of a network's objects.
struct NetworkFault {
  Object object;
  std::string message;
};

/// The network that the HyperNodes form. A member that makes no sense is dropped, and added to `faults`.
DomainTree tree_of_hyper_nodes(const NodeTable& nodes, const ObjectStore& store, std::vector<NetworkFault>& faults);

}  // namespace troupe
