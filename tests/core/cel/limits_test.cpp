#include "core/model/text.hpp"
#include "tests/core/cel/expressions.hpp"

namespace troupe::test {
namespace {

std::string cel_repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

std::string cel_nested(std::string_view before, std::string_view inside, std::string_view after, int times) {
  return cat(cel_repeated(before, times), inside, cel_repeated(after, times));
}

/// `body`, where `x` began as `start` and was replaced with `next` that many times.
std::string cel_grown(std::string_view start, std::string_view next, int times, std::string_view body) {
  return cat("cel.bind(x, ", start, ", ", cel_nested(cat("cel.bind(x, ", next, ", "), body, ")", times), ")");
}

/// Evaluates `body` 10^digits times.
std::string cel_looped(int digits, std::string_view body) {
  return cel_nested("[0, 1, 2, 3, 4, 5, 6, 7, 8, 9].all(i, ", body, ")", digits);
}

TEST_CASE("a CEL expression is at most 10 KiB", "[core]") {
  const auto longest = "true" + std::string(10'236, ' ');
  CHECK(cel::DeviceSelector{longest}.test({}).matches);
  check_problems({{longest + " ", "longer than 10240 bytes"}});
}

TEST_CASE("CEL nests at most 250 levels", "[core]") {
  CHECK(cel::DeviceSelector{cel_nested("(", "true", ")", 249)}.test({}).matches);
  CHECK(cel::DeviceSelector{cel_nested("dyn(", "true", ")", 249)}.test({}).matches);
  check_true({cel_nested("[1].all(x, ", "true", ")", 240), cel_repeated("1 + ", 240) + "1 == 241",
              cel_repeated("false || ", 1000) + "true", cel_repeated("true && ", 1000) + "true"});
  const std::string deep = "more than 250 levels";
  check_problems({{cel_nested("(", "true", ")", 250), deep},
                  {cel_repeated("[", 10'000), deep},
                  {cel_repeated("{1:", 3000), deep},
                  {cel_repeated("f(", 5000), deep},
                  {cel_repeated("!", 10'000) + "true", deep},
                  {cel_repeated("1?1:", 2000) + "1", deep},
                  {cel_repeated("1+", 5000) + "1", deep},
                  {"device" + cel_repeated(".a", 5000), deep},
                  {"device" + cel_repeated("[0]", 3000), deep},
                  {"''" + cel_repeated(".trim()", 1000), deep}});
  check_errors({{cel_grown("1", cel_nested("[", "x", "]", 100), 40, "x == x"), deep}});
}

TEST_CASE("CEL finds a syntax error deep inside without trying again", "[core]") {
  check_problems(
      {{cel_nested("(", "1 1", ")", 240), "column 243"}, {cel_nested("[{1: f(a.b[", "1 1", "])}]", 60), "column 663"}});
}

TEST_CASE("CEL stops after a million steps, and no operator absorbs that", "[core]") {
  check_true({cel_looped(5, "true")});
  const std::string steps = "more than 1000000 steps";
  check_errors({{cel_looped(6, "true"), steps}, {cel_looped(20, "true") + " || true", steps}});
}

TEST_CASE("the size of CEL's strings and lists, and the work on them, count as steps", "[core]") {
  const auto with_text = [](std::string_view body) { return cel_grown("'a'", "x + x", 16, body); };
  const auto with_list = [](std::string_view body) { return cel_grown("[1]", "x + x", 14, body); };
  check_true({with_text("size(x) == 65536"), with_list("x.sum() == 16384")});
  for (const auto& expression : {
           cel_grown("'a'", "x + x", 60, "true"),
           cel_grown("[1]", "x + x", 60, "true"),
           cel_grown("[1]", "[x, x]", 60, "x == x"),
           cel_grown("{}", "{1: x, 2: x}", 60, "x == x"),
           with_text("x.replace('', x) == ''"),
           with_text("x.split('').join(x) == ''"),
           with_text("x.contains(x.substring(30000) + 'b')"),
           with_text("x.findAll('a*b|a') == []"),
           with_text("x.matches('a{1000}b{1000}')"),
           with_text("'a'.matches(x)"),
           with_text(cel_looped(3, "size(x) > 0")),
           with_text(cel_looped(3, "{x: 1} != {}")),
           with_text(cel_looped(3, "!{}[?x].hasValue()")),
           with_list("sets.intersects(x, x.map(i, 2))"),
           with_list(cel_looped(3, "!sets.intersects(x, [])")),
           with_list(cel_looped(3, "!(2 in x)")),
           with_list(cel_looped(3, "x.sum() > 0")),
           with_list(cel_looped(3, "x.isSorted()")),
           cel_looped(4, "'a'.matches('a{1,1000}' + '')"),
       }) {
    check_errors({{expression, "more than 1000000 steps"}});
  }
}

TEST_CASE("CEL bounds its regular expressions", "[core]") {
  check_true({cel_repeated("'a'.matches('b') || ", 100) + "'a'.matches('a')"});
  check_problems({{R"('a'.matches(r'\pL{1000}'))", "a regular expression is too large"},
                  {cat("'a'.matches('", cel_repeated("a{0,999}b", 1000), "')"), "more than 1000000 steps"}});
}

}  // namespace
}  // namespace troupe::test
