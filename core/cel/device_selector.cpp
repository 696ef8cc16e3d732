#include "core/cel/device_selector.hpp"

#include "core/cel/device_value.hpp"
#include "core/cel/evaluator.hpp"
#include "core/cel/limits.hpp"
#include "core/cel/parser.hpp"
#include "core/cel/resolver.hpp"
#include "core/model/text.hpp"

namespace troupe::cel {

struct DeviceSelector::Program {
  explicit Program(std::string_view expression) {
    try {
      tree = parse(expression);
      resolve(tree, "device");
    } catch (const Refusal& refusal) {
      problem = refusal.what();
    }
  }

  Node tree;
  std::string problem;
};

DeviceSelector::DeviceSelector(std::string_view expression) : program_{std::make_shared<Program>(expression)} {}

const std::string& DeviceSelector::problem() const { return program_->problem; }

Verdict DeviceSelector::test(const DeviceDescription& device) const {
  if (!problem().empty()) return {.error = problem()};
  try {
    const auto result = evaluate(program_->tree, device_value(device));
    if (result.is(Type::boolean)) return {.matches = result.as_bool()};
    if (result.is(Type::error)) return {.error = printable(result.text())};
    return {.error = cat("the result is of type ", name_of(result.type()), ", not bool")};
  } catch (const Refusal& refusal) {
    return {.error = refusal.what()};
  }
}

}  // namespace troupe::cel
