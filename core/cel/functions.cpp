#include "core/cel/functions.hpp"

#include <algorithm>

#include "core/model/text.hpp"

namespace troupe::cel {
namespace {

Overloads sorted_library() {
  Overloads all;
  for (const auto part : {operator_overloads, conversion_overloads, optional_overloads, string_overloads,
                          pattern_overloads, list_overloads, quantity_overloads, version_overloads}) {
    for (auto& overload : part()) all.push_back(std::move(overload));
  }
  std::ranges::sort(all, {}, &Overload::name);
  return all;
}

bool fits(const Overload& overload, Style style, std::span<const Value> arguments) {
  return (overload.style == style || overload.style == Style::either) &&
         std::ranges::equal(overload.parameters, arguments,
                            [](Type type, const Value& argument) { return type == Type::any || argument.is(type); });
}

}  // namespace

std::span<const Overload> overloads_of(std::string_view name) {
  static const auto library = sorted_library();
  const auto found = std::ranges::equal_range(library, name, {}, &Overload::name);
  return {found.begin(), found.end()};
}

Value invoke(std::span<const Overload> overloads, Style style, const Call& call) {
  for (const auto& argument : call.arguments) call.budget.spend(argument.text_size() / bytes_per_step);
  for (const auto& overload : overloads) {
    if (fits(overload, style, call.arguments)) return overload.function(call);
  }
  return no_such_overload(overloads.front().name, call.arguments);
}

Value no_such_overload(std::string_view name, std::span<const Value> arguments) {
  std::vector<std::string_view> types;
  for (const auto& argument : arguments) types.push_back(name_of(argument.type()));
  return Value::error(cat("no such overload: ", name, " of (", join(types, ", "), ")"));
}

}  // namespace troupe::cel
