#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/fields.hpp"
#include "core/model/flat_map.hpp"

namespace troupe {

using Labels = FlatMap<std::string>;

enum class Operator : std::uint8_t { in, not_in, exists, does_not_exist, greater, less };

struct Requirement {
  std::string key;
  Operator op = Operator::in;
  std::vector<std::string> values;

  /// `value` is that of the label `key`, or null if there is none.
  bool accepts(const std::string* value) const;
  bool operator==(const Requirement&) const = default;
};

std::optional<Operator> parse_operator(std::string_view text);
std::string_view name_of(Operator op);

enum class SelectorUse : std::uint8_t { labels, node_labels, node_fields };

struct RequirementFault {
  std::string_view field;
  std::string problem;
};

/// Why the API server would refuse the requirement, if it would.
std::optional<RequirementFault> fault_in(const Requirement& requirement, SelectorUse use);

/// All requirements must hold, so an empty selector matches everything.
struct Selector {
  std::vector<Requirement> requirements;

  static Selector of(const Labels& labels);
  bool matches(const Labels& labels) const;
  /// For each of `keys` that `labels` has, adds the requirement `key OP [value]`.
  void narrow(const std::vector<std::string>& keys, Operator op, const Labels& labels);
  bool operator==(const Selector&) const = default;
};

/// A NodeSelectorTerm. An empty term matches nothing.
struct NodeTerm {
  std::vector<Requirement> on_labels;
  /// `matchFields`, whose only field is `metadata.name`.
  std::vector<Requirement> on_name;

  bool empty() const { return on_labels.empty() && on_name.empty(); }
  bool matches(const std::string& node_name, const Labels& labels) const;
  bool operator==(const NodeTerm&) const = default;
};

}  // namespace troupe
