// libFuzzer's entry point. TROUPE_FUZZ_TARGET names the target.

#include <cstdint>
#include <cstdlib>

#include "runtime/log.hpp"
#include "tests/fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const auto target = [] {
    troupe::log::configure(troupe::log::Level::off, troupe::log::Format::text);
    const char* name = secure_getenv("TROUPE_FUZZ_TARGET");
    return troupe::test::fuzz_targets().at(name ? name : "");
  }();
  target({bytes, bytes + size});
  return 0;
}
