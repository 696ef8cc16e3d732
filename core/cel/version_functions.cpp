#include "core/cel/comparison.hpp"
#include "core/cel/functions.hpp"
#include "core/model/text.hpp"

namespace troupe::cel {
namespace {

Value version_of_string(const Call& call) {
  return version_value(call[0].text(), call.arguments.size() == 2 && call[1].as_bool());
}

Value is_version(const Call& call) { return Value::boolean(version_of_string(call).is(Type::version)); }

int version_order(const Call& call) { return sign_of(call[0].as_version() <=> call[1].as_version()); }

template <std::uint64_t Version::* Part>
Value version_part(const Call& call) {
  const auto number = call[0].as_version().*Part;
  return number > max_amount ? Value::error("integer overflow") : Value::integer(static_cast<std::int64_t>(number));
}

}  // namespace

Value version_value(std::string_view text, bool lenient) {
  auto version = lenient ? Version::parse_leniently(text) : Version::parse(text);
  if (!version) return Value::error(cat(in_quotes(text), " is not a semantic version"));
  return Value::version(*std::move(version));
}

Overloads version_overloads() {
  using enum Type;
  using enum Style;
  return {
      {"semver", global, {string}, version_of_string},
      {"semver", global, {string, boolean}, version_of_string},
      {"isSemver", global, {string}, is_version},
      {"isSemver", global, {string, boolean}, is_version},
      {"compareTo", method, {version, version}, [](const Call& c) { return Value::integer(version_order(c)); }},
      {"isLessThan", method, {version, version}, [](const Call& c) { return Value::boolean(version_order(c) < 0); }},
      {"isGreaterThan", method, {version, version}, [](const Call& c) { return Value::boolean(version_order(c) > 0); }},
      {"major", method, {version}, version_part<&Version::major>},
      {"minor", method, {version}, version_part<&Version::minor>},
      {"patch", method, {version}, version_part<&Version::patch>},
  };
}

}  // namespace troupe::cel
