#include "core/placement/node_matching.hpp"

namespace troupe {
namespace {

NodeSet nodes_labelled(const NodeTable& nodes, const std::string& key, std::span<const std::string> values) {
  auto found = nodes.none();
  if (const auto* label = nodes.index().label(key)) {
    for (const auto& value : values) {
      if (const auto holders = label->by_value.find(value); holders != label->by_value.end()) found |= holders->second;
    }
  }
  return found;
}

NodeSet nodes_named(const NodeTable& nodes, const Requirement& on_name) {
  auto named = nodes.none();
  for (const auto& name : on_name.values) {
    if (const auto row = nodes.find(name)) named.insert(*row);
  }
  return on_name.op == Operator::in ? named : nodes.all() - named;
}

}  // namespace

NodeSet nodes_matching(const NodeTable& nodes, const Requirement& on_label) {
  const auto& [key, op, values] = on_label;
  if (op == Operator::in) return nodes_labelled(nodes, key, values);
  if (op == Operator::not_in) return nodes.all() - nodes_labelled(nodes, key, values);
  auto found = nodes.none();
  if (const auto* label = nodes.index().label(key)) {
    if (op == Operator::exists || op == Operator::does_not_exist) {
      found |= label->nodes;
    } else {
      for (const auto& [value, holders] : label->by_value) {
        if (on_label.accepts(&value)) found |= holders;
      }
    }
  }
  return op == Operator::does_not_exist ? nodes.all() - found : found;
}

NodeSet nodes_matching(const NodeTable& nodes, const NodeTerm& term) {
  if (term.empty()) return nodes.none();
  auto matching = nodes.all();
  for (const auto& requirement : term.on_labels) matching &= nodes_matching(nodes, requirement);
  for (const auto& requirement : term.on_name) matching &= nodes_named(nodes, requirement);
  return matching;
}

NodeSet nodes_matching_any(const NodeTable& nodes, std::span<const NodeTerm> terms) {
  auto matching = nodes.none();
  for (const auto& term : terms) matching |= nodes_matching(nodes, term);
  return matching;
}

NodeSet nodes_selected_by(const NodeTable& nodes, const Constraints& constraints) {
  const auto& required = constraints.node_affinity.required;
  auto selected = required ? nodes_matching_any(nodes, *required) : nodes.all();
  for (const auto& [key, value] : constraints.node_selector) selected &= nodes_labelled(nodes, key, {&value, 1});
  return selected;
}

NodeSet nodes_repelling(const NodeTable& nodes, std::span<const Toleration> tolerations) {
  auto repelling = nodes.none();
  for (const auto& [taint, holders] : nodes.index().taints()) {
    if (taint.is_hard() && !tolerated(taint, tolerations)) repelling |= holders;
  }
  return repelling;
}

}  // namespace troupe
