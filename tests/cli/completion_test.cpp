#include <absl/strings/str_split.h>

#include "tests/support/command.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

std::vector<std::string> completions(std::vector<std::string> words) {
  words.insert(words.begin(), "__complete");
  return absl::StrSplit(run_command(words).out, '\n', absl::SkipEmpty{});
}

TEST_CASE("completion offers commands, flags and choices, and leaves files to the shell", "[cli]") {
  CHECK(join(completions({"qu"}), " ") == "queue quota");
  CHECK(join(completions({"queue", ""}), " ") == "list open close");
  CHECK(join(completions({"simulate", "--with"}), " ") == "--with --with-config --without");
  CHECK(join(completions({"simulate", "-o", ""}), " ") == "table json yaml");
  CHECK(join(completions({"simulate", "--output", "=", "j"}), " ") == "json");
  CHECK(join(completions({"crds", "kubefed"}), " ") == "kubefed kubefed-types");
  CHECK(join(completions({"jobs", "--state", "w"}), " ") == "waiting");
  CHECK(completions({"simulate", "-f", ""}).empty());
  CHECK(completions({"run", "--secure"}).empty());
}

TEST_CASE("every subcommand's help has an example", "[cli]") {
  std::vector<std::vector<std::string>> commands;
  for (const auto& name : completions({""})) commands.push_back({name, "--help"});
  for (const auto& name : completions({"queue", ""})) commands.push_back({"queue", name, "--help"});
  REQUIRE(commands.size() > 10);
  for (const auto& command : commands) CHECK_THAT(run_command(command).out, Contains("Example:\n  "));
}

}  // namespace
}  // namespace troupe::test
