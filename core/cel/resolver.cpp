#include "core/cel/resolver.hpp"

#include <algorithm>
#include <array>

#include "core/cel/functions.hpp"
#include "core/cel/limits.hpp"
#include "core/cel/pattern.hpp"
#include "core/model/text.hpp"

namespace troupe::cel {
namespace {

/// A method that decides for itself when its arguments are evaluated. The first of them name its variables.
struct Macro {
  std::string_view name;
  std::size_t arguments;
  std::size_t variables;
  Form form;
};

constexpr auto macros = std::to_array<Macro>({
    {"all", 2, 1, Form::all},
    {"all", 3, 2, Form::all},
    {"exists", 2, 1, Form::exists},
    {"exists", 3, 2, Form::exists},
    {"exists_one", 2, 1, Form::exists_one},
    {"exists_one", 3, 2, Form::exists_one},
    {"existsOne", 2, 1, Form::exists_one},
    {"existsOne", 3, 2, Form::exists_one},
    {"filter", 2, 1, Form::filter},
    {"map", 2, 1, Form::transform_list},
    {"map", 3, 1, Form::transform_list},
    {"transformList", 3, 2, Form::transform_list},
    {"transformList", 4, 2, Form::transform_list},
    {"transformMap", 3, 2, Form::transform_map},
    {"transformMap", 4, 2, Form::transform_map},
    {"transformMapEntry", 3, 2, Form::transform_entries},
    {"transformMapEntry", 4, 2, Form::transform_entries},
    {"optMap", 2, 1, Form::optional_map},
    {"optFlatMap", 2, 1, Form::optional_flat_map},
    {"or", 1, 0, Form::or_optional},
    {"orValue", 1, 0, Form::or_value},
});

/// Each keeps a cache that grows with use. Further patterns are compiled whenever they are needed.
constexpr std::size_t max_kept_patterns = 16;

[[noreturn]] void refuse_arguments(const Node& macro) { throw Refusal{cat("wrong arguments to ", macro.name, "()")}; }

std::optional<Type> type_named(std::string_view name) {
  for (const auto type : {Type::null, Type::boolean, Type::integer, Type::unsigned_integer, Type::real, Type::string,
                          Type::bytes, Type::list, Type::map, Type::optional, Type::type}) {
    if (name_of(type) == name) return type;
  }
  return std::nullopt;
}

class Resolver {
 public:
  explicit Resolver(std::string_view global) : scope_{std::string{global}} {}

  void resolve(Node& node) {
    if (node.form == Form::method) join_namespace(node);
    if (node.form == Form::variable) {
      resolve_variable(node);
    } else if (node.form == Form::method) {
      resolve_method(node);
    } else if (node.form == Form::call) {
      resolve_call(node);
    } else {
      resolve_children(node, 0);
    }
  }

 private:
  void resolve_children(Node& node, std::size_t first) {
    for (auto& child : std::span{node.children}.subspan(first)) resolve(child);
  }

  std::optional<std::size_t> slot_of(std::string_view name) const {
    for (auto slot = scope_.size(); slot-- > 0;) {
      if (scope_[slot] == name) return slot;
    }
    return std::nullopt;
  }

  /// `sets.contains(a, b)` is parsed as a method of `sets`.
  void join_namespace(Node& node) const {
    const auto& receiver = node.children.front();
    if (receiver.form != Form::variable) return;
    auto name = cat(receiver.name, ".", node.name);
    if (slot_of(receiver.name) && name != "cel.bind" && overloads_of(name).empty()) return;
    node.form = Form::call;
    node.name = std::move(name);
    node.children.erase(node.children.begin());
  }

  void resolve_variable(Node& node) const {
    if (const auto slot = slot_of(node.name)) {
      node.slot = *slot;
    } else if (const auto type = type_named(node.name)) {
      node = {.value = Value::of_type(*type)};
    } else {
      throw Refusal{cat("undeclared reference to ", in_quotes(node.name))};
    }
  }

  void resolve_call(Node& node) {
    auto& arguments = node.children;
    if (node.name == "has") {
      if (arguments.size() != 1 || arguments[0].form != Form::select) refuse_arguments(node);
      node.form = Form::has;
      arguments = std::vector{std::move(arguments[0].children)};
      resolve_children(node, 0);
    } else if (node.name == "cel.bind") {
      if (arguments.size() != 3) refuse_arguments(node);
      // The value takes the place of a receiver.
      std::swap(arguments[0], arguments[1]);
      resolve(arguments[0]);
      resolve_macro(node, Form::bind, 1);
    } else {
      resolve_function(node, 0);
    }
  }

  void resolve_method(Node& node) {
    resolve(node.children.front());
    bool is_macro = false;
    for (const auto& macro : macros) {
      if (macro.name != node.name) continue;
      is_macro = true;
      if (macro.arguments + 1 != node.children.size()) continue;
      resolve_macro(node, macro.form, macro.variables);
      return;
    }
    if (is_macro) refuse_arguments(node);
    resolve_function(node, 1);
  }

  /// The receiver is resolved already, since it cannot see the variables.
  void resolve_macro(Node& node, Form form, std::size_t variables) {
    const auto outer = scope_.size();
    const auto names = std::span{node.children}.subspan(1, variables);
    if (variables == 2 && names[0].name == names[1].name) refuse_arguments(node);
    for (const auto& name : names) {
      if (name.form != Form::variable) refuse_arguments(node);
      scope_.push_back(name.name);
    }
    node.form = form;
    node.variables = variables;
    node.children.erase(node.children.begin() + 1, node.children.begin() + 1 + variables);
    resolve_children(node, 1);
    scope_.resize(outer);
  }

  void resolve_function(Node& node, std::size_t first_argument) {
    node.overloads = overloads_of(node.name);
    if (node.overloads.empty()) throw Refusal{cat("troupe does not support the function ", in_quotes(node.name))};
    resolve_children(node, first_argument);
    if (!takes_pattern(node.name) || node.children.size() < 2 || kept_patterns_ == max_kept_patterns) return;
    if (const auto& source = node.children[1].value; source.is(Type::string)) {
      node.pattern = std::make_shared<Pattern>(source.text(), budget_);
      ++kept_patterns_;
    }
  }

  std::vector<std::string> scope_;
  Budget budget_;
  std::size_t kept_patterns_ = 0;
};

}  // namespace

void resolve(Node& tree, std::string_view global) { Resolver{global}.resolve(tree); }

}  // namespace troupe::cel
