#pragma once

#include "adapters/codec/field.hpp"
#include "core/model/constraints.hpp"

namespace troupe {

/// Nothing if the field is absent.
std::optional<Selector> decode_selector(const Field& selector);
std::optional<std::vector<NodeTerm>> decode_node_selector(const Field& selector);
Taint decode_taint(const Field& taint);
Toleration decode_toleration(const Field& toleration);

/// From a pod's spec: all but the images and host ports.
Constraints decode_constraints(const Field& spec);

}  // namespace troupe
