#include "core/cel/evaluator.hpp"

#include <absl/container/inlined_vector.h>

#include "core/cel/functions.hpp"
#include "core/cel/indexing.hpp"
#include "core/cel/limits.hpp"
#include "core/model/text.hpp"

namespace troupe::cel {
namespace {

/// The error for an operand that is not of the type that `operation` needs.
Value wrong_operand(std::string_view operation, const Value& operand) {
  return operand.is(Type::error) ? operand : no_such_overload(operation, {&operand, 1});
}

/// Folds the operands of `&&` or `||`. One that decides the result absorbs the errors of the others.
class Junction {
 public:
  explicit Junction(bool decisive) : decisive_{decisive}, result_{Value::boolean(!decisive)} {}

  /// Whether more operands are needed.
  bool add(const Value& operand) {
    if (!operand.is(Type::boolean)) {
      if (!result_.is(Type::error)) result_ = wrong_operand(decisive_ ? "||" : "&&", operand);
      return true;
    }
    if (operand.as_bool() != decisive_) return true;
    result_ = operand;
    return false;
  }

  const Value& result() const { return result_; }

 private:
  bool decisive_;
  Value result_;
};

class Evaluator {
 public:
  explicit Evaluator(Value global) { variables_.push_back(std::move(global)); }

  Value evaluate(const Node& node) {
    budget_.spend(1);
    auto value = dispatch(node);
    // Through variables, a value can be deeper than the tree.
    if (value.levels() > max_levels) refuse_nesting();
    return value;
  }

 private:
  Value dispatch(const Node& node) {
    switch (node.form) {
      case Form::literal:
        return node.value;
      case Form::variable:
        return variables_[node.slot];
      case Form::list:
        return list_literal(node);
      case Form::map:
        return map_literal(node);
      case Form::optional_entry:
        return as_optional("?", evaluate(node.children[0]));
      case Form::select:
      case Form::index:
        return index(node, element_at);
      case Form::optional_index:
        return index(node, optional_element_at);
      case Form::has:
        return index(node, has_field);
      case Form::call:
      case Form::method:
        return call(node);
      case Form::conjunction:
      case Form::disjunction:
        return junction(node);
      case Form::conditional:
        return conditional(node);
      case Form::or_optional:
      case Form::or_value:
        return alternative(node);
      case Form::bind:
        return evaluate_with(evaluate(node.children[0]), node.children[1]);
      case Form::optional_map:
      case Form::optional_flat_map:
        return map_optional(node);
      case Form::all:
      case Form::exists:
        return quantify(node);
      case Form::exists_one:
        return exists_one(node);
      case Form::filter:
      case Form::transform_list:
        return collect_list(node);
      case Form::transform_map:
      case Form::transform_entries:
        return collect_map(node);
    }
    throw std::logic_error{"a node of no known form"};
  }

  static Value as_optional(std::string_view operation, const Value& value) {
    return value.is(Type::optional) ? value : wrong_operand(operation, value);
  }

  /// What a literal's element adds to it: nothing if it is optional and empty.
  std::optional<Value> element(const Node& node) {
    auto value = evaluate(node);
    if (node.form != Form::optional_entry || value.is(Type::error)) return value;
    if (!value.as_optional()) return std::nullopt;
    return *value.as_optional();
  }

  Value list_literal(const Node& node) {
    List list;
    list.reserve(node.children.size());
    for (const auto& child : node.children) {
      auto value = element(child);
      if (!value) continue;
      if (value->is(Type::error)) return *value;
      list.push_back(*std::move(value));
    }
    return Value::list(std::move(list));
  }

  Value map_literal(const Node& node) {
    std::vector<Map::Entry> entries;
    for (std::size_t i = 0; i < node.children.size(); i += 2) {
      auto key = evaluate(node.children[i]);
      if (!Map::can_be_key(key)) return wrong_operand("map key", key);
      auto value = element(node.children[i + 1]);
      if (!value) continue;
      if (value->is(Type::error)) return *value;
      add_entry(entries, std::move(key), *std::move(value));
    }
    return Value::map(Map{std::move(entries)});
  }

  void add_entry(std::vector<Map::Entry>& entries, Value key, Value value) {
    // Sorting will read the key.
    budget_.spend_on_bytes(key.text_size());
    entries.push_back({std::move(key), std::move(value)});
  }

  Value index(const Node& node, Value (*find)(const Value&, const Value&, Budget&)) {
    const auto operand = evaluate(node.children[0]);
    return find(operand, evaluate(node.children[1]), budget_);
  }

  Value call(const Node& node) {
    absl::InlinedVector<Value, 2> arguments;
    for (const auto& child : node.children) {
      arguments.push_back(evaluate(child));
      if (arguments.back().is(Type::error)) return arguments.back();
    }
    const auto style = node.form == Form::method ? Style::method : Style::global;
    return invoke(node.overloads, style, {arguments, budget_, node.pattern.get()});
  }

  Value junction(const Node& node) {
    Junction junction{node.form == Form::disjunction};
    for (const auto& child : node.children) {
      if (!junction.add(evaluate(child))) break;
    }
    return junction.result();
  }

  Value conditional(const Node& node) {
    const auto condition = evaluate(node.children[0]);
    if (!condition.is(Type::boolean)) return wrong_operand("?:", condition);
    return evaluate(node.children[condition.as_bool() ? 1 : 2]);
  }

  Value alternative(const Node& node) {
    const auto first = evaluate(node.children[0]);
    if (!first.is(Type::optional)) return wrong_operand(node.name, first);
    if (const auto* value = first.as_optional()) return node.form == Form::or_value ? *value : first;
    const auto second = evaluate(node.children[1]);
    return node.form == Form::or_value ? second : as_optional(node.name, second);
  }

  /// The variable may hold an error, which matters only if the body reads it.
  Value evaluate_with(Value variable, const Node& body) {
    variables_.push_back(std::move(variable));
    auto result = evaluate(body);
    variables_.pop_back();
    return result;
  }

  Value map_optional(const Node& node) {
    const auto operand = evaluate(node.children[0]);
    if (!operand.is(Type::optional)) return wrong_operand(node.name, operand);
    if (!operand.as_optional()) return Value::none();
    const auto result = evaluate_with(*operand.as_optional(), node.children[1]);
    return node.form == Form::optional_map ? Value::some(result) : as_optional(node.name, result);
  }

  /// Calls `visit` for each element of a macro's range, with its variables set and the first as the argument. Stops at
  /// the first value that `visit` returns and gives that, or an error for a bad range.
  template <class Visit>
  std::optional<Value> iterate(const Node& macro, Visit visit) {
    const auto range = evaluate(macro.children[0]);
    if (!range.is(Type::list) && !range.is(Type::map)) return wrong_operand(macro.name, range);
    const auto step = [&](const Value& first, const Value& second) {
      const auto outer = variables_.size();
      variables_.push_back(first);
      if (macro.variables == 2) variables_.push_back(second);
      std::optional<Value> outcome = visit(first);
      variables_.resize(outer);
      return outcome;
    };
    if (range.is(Type::map)) {
      for (const auto& [key, value] : range.as_map()) {
        if (auto outcome = step(key, value)) return outcome;
      }
      return std::nullopt;
    }
    for (std::int64_t position = 0; const auto& value : range.as_list()) {
      if (auto outcome = step(macro.variables == 2 ? Value::integer(position++) : value, value)) return outcome;
    }
    return std::nullopt;
  }

  /// Like `iterate`, over the elements that pass the macro's predicate, if it has one.
  template <class Visit>
  std::optional<Value> iterate_passing(const Node& macro, Visit visit) {
    const bool has_predicate =
        macro.form == Form::filter || macro.form == Form::exists_one || macro.children.size() == 3;
    return iterate(macro, [&](const Value& first) -> std::optional<Value> {
      if (has_predicate) {
        const auto passes = evaluate(macro.children[1]);
        if (!passes.is(Type::boolean)) return wrong_operand(macro.name, passes);
        if (!passes.as_bool()) return std::nullopt;
      }
      return visit(first);
    });
  }

  Value quantify(const Node& node) {
    Junction junction{node.form == Form::exists};
    const auto outcome = iterate(node, [&](const Value&) -> std::optional<Value> {
      if (junction.add(evaluate(node.children[1]))) return std::nullopt;
      return junction.result();
    });
    return outcome.value_or(junction.result());
  }

  Value exists_one(const Node& node) {
    std::size_t count = 0;
    const auto error = iterate_passing(node, [&](const Value&) {
      ++count;
      return std::nullopt;
    });
    return error.value_or(Value::boolean(count == 1));
  }

  Value collect_list(const Node& node) {
    List list;
    const auto error = iterate_passing(node, [&](const Value& first) -> std::optional<Value> {
      list.push_back(node.form == Form::filter ? first : evaluate(node.children.back()));
      if (list.back().is(Type::error)) return list.back();
      return std::nullopt;
    });
    return error ? *error : Value::list(std::move(list));
  }

  Value collect_map(const Node& node) {
    std::vector<Map::Entry> entries;
    const auto error = iterate_passing(node, [&](const Value& first) -> std::optional<Value> {
      auto result = evaluate(node.children.back());
      if (result.is(Type::error)) return result;
      if (node.form == Form::transform_map) {
        add_entry(entries, first, std::move(result));
        return std::nullopt;
      }
      if (!result.is(Type::map)) return wrong_operand(node.name, result);
      for (const auto& [key, value] : result.as_map()) add_entry(entries, key, value);
      return std::nullopt;
    });
    if (error) return *error;
    const auto count = entries.size();
    Map map{std::move(entries)};
    if (map.size() < count) return Value::error(cat("insert failed: ", node.name, " gives a key that already exists"));
    return Value::map(std::move(map));
  }

  Budget budget_;
  /// By slot.
  std::vector<Value> variables_;
};

}  // namespace

Value evaluate(const Node& tree, Value global) { return Evaluator{std::move(global)}.evaluate(tree); }

}  // namespace troupe::cel
