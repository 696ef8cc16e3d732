// troupe_faults FIRST LAST runs those seeds. troupe_faults SEED runs one, and prints all that happens.

#include <future>
#include <iostream>

#include "core/model/text.hpp"
#include "runtime/log.hpp"
#include "tests/faults/fault_run.hpp"

namespace troupe::test {
namespace {

/// Returns what went wrong, or nothing.
std::string run_seed(unsigned seed, std::string& story) {
  try {
    run_faults(seed, [&](const std::string& line) { story.append(line).append("\n"); });
    return "";
  } catch (const std::exception& error) {
    return error.what();
  }
}

/// Actors that wake each other without end never let the virtual clock move, so only real time can tell.
std::string run_seed_to_end(unsigned seed, std::string& story) {
  auto fault = std::async(std::launch::async, [&] { return run_seed(seed, story); });
  if (fault.wait_for(2min) == std::future_status::ready) return fault.get();
  std::cout << "seed " << seed << " does not end\n" << std::flush;
  std::_Exit(1);
}

int run_seeds(std::int64_t first, std::int64_t last, bool tells) {
  constexpr int replay_every = 20;
  int failures = 0;
  for (auto seed = first; seed <= last; ++seed) {
    std::string story;
    auto fault = run_seed_to_end(seed, story);
    if (std::string again; seed % replay_every == 0 && (run_seed(seed, again) != fault || again != story))
      fault = "it goes differently the second time";
    if (tells) std::cout << story;
    if (fault.empty()) continue;
    std::cout << "seed " << seed << ": " << fault << "; replay it with troupe_faults " << seed << '\n' << std::flush;
    ++failures;
  }
  std::cout << last - first + 1 - failures << " seeds passed, " << failures << " failed\n";
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace troupe::test

int main(int argc, char** argv) {
  const auto first = argc == 2 || argc == 3 ? troupe::parse_integer(argv[1]) : std::nullopt;
  const auto last = troupe::parse_integer(argv[argc - 1]);
  if (!first || last < first) {
    std::cerr << "usage: troupe_faults FIRST [LAST]\n";
    return 2;
  }
  troupe::log::configure(argc == 2 ? troupe::log::Level::debug : troupe::log::Level::off, troupe::log::Format::text);
  return troupe::test::run_seeds(*first, *last, argc == 2);
}
