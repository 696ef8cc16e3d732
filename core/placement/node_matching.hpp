#pragma once

#include <span>

#include "core/ledger/node_table.hpp"

// Selectors and tolerations, evaluated for all nodes at once on the table's bitsets.

namespace troupe {

NodeSet nodes_matching(const NodeTable& nodes, const Requirement& on_label);
NodeSet nodes_matching(const NodeTable& nodes, const NodeTerm& term);
NodeSet nodes_matching_any(const NodeTable& nodes, std::span<const NodeTerm> terms);

/// The nodes that pass the pod's `nodeSelector` and required node affinity.
NodeSet nodes_selected_by(const NodeTable& nodes, const Constraints& constraints);

/// The nodes with a NoSchedule or NoExecute taint that is not tolerated.
NodeSet nodes_repelling(const NodeTable& nodes, std::span<const Toleration> tolerations);

}  // namespace troupe
