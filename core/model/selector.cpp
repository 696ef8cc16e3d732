#include "core/model/selector.hpp"

#include <array>

#include "core/model/text.hpp"

namespace troupe {
namespace {

constexpr std::array<std::string_view, 6> operator_names{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};

bool all_accept(const std::vector<Requirement>& requirements, const Labels& labels) {
  return std::ranges::all_of(requirements,
                             [&](const Requirement& each) { return each.accepts(labels.find(each.key)); });
}

}  // namespace

bool Requirement::accepts(const std::string* value) const {
  const auto listed = [&] { return value && std::ranges::find(values, *value) != values.end(); };
  switch (op) {
    case Operator::in:
      return listed();
    case Operator::not_in:
      return !listed();
    case Operator::exists:
      return value != nullptr;
    case Operator::does_not_exist:
      return value == nullptr;
    case Operator::greater:
    case Operator::less:
      break;
  }
  if (!value || values.size() != 1) return false;
  const auto have = parse_integer(*value);
  const auto bound = parse_integer(values.front());
  return have && bound && (op == Operator::greater ? *have > *bound : *have < *bound);
}

std::optional<Operator> parse_operator(std::string_view text) {
  const auto* found = std::ranges::find(operator_names, text);
  if (found == operator_names.end()) return std::nullopt;
  return static_cast<Operator>(found - operator_names.begin());
}

std::string_view name_of(Operator op) { return operator_names.at(static_cast<std::size_t>(op)); }

std::optional<RequirementFault> fault_in(const Requirement& requirement, SelectorUse use) {
  const auto& [key, op, values] = requirement;
  const bool lists = op == Operator::in || op == Operator::not_in;
  const bool compares = op == Operator::greater || op == Operator::less;
  const bool on_field = use == SelectorUse::node_fields;
  const auto fault = [](std::string_view field, const auto&... problem) {
    return RequirementFault{field, cat(problem...)};
  };
  if (key.empty()) return fault("key", "is required");
  if (on_field && key != "metadata.name") return fault("key", "must be metadata.name");
  if ((on_field && !lists) || (compares && use == SelectorUse::labels)) {
    return fault("operator", name_of(op), " is not allowed here");
  }
  if ((on_field || compares) && values.size() != 1) return fault("values", "must hold exactly one value");
  if (lists && values.empty()) return fault("values", "must not be empty with ", name_of(op));
  if (!lists && !compares && !values.empty()) return fault("values", "must be empty with ", name_of(op));
  return std::nullopt;
}

Selector Selector::of(const Labels& labels) {
  Selector selector;
  for (const auto& [key, value] : labels) selector.requirements.push_back({key, Operator::in, {value}});
  return selector;
}

bool Selector::matches(const Labels& labels) const { return all_accept(requirements, labels); }

void Selector::narrow(const std::vector<std::string>& keys, Operator op, const Labels& labels) {
  for (const auto& key : keys) {
    const auto* value = labels.find(key);
    if (!value) continue;
    Requirement added{key, op, {*value}};
    if (std::ranges::count(requirements, added) == 0) requirements.push_back(std::move(added));
  }
}

bool NodeTerm::matches(const std::string& node_name, const Labels& labels) const {
  return !empty() && all_accept(on_labels, labels) &&
         std::ranges::all_of(on_name, [&](const Requirement& each) { return each.accepts(&node_name); });
}

}  // namespace troupe
