#include <filesystem>

#include "adapters/codec/files.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

TEST_CASE("the fuzzers' samples are read, and those named bad are refused", "[adapters]") {
  for (const auto& [name, target] : fuzz_targets()) {
    for (const auto& file : std::filesystem::directory_iterator{TROUPE_SOURCE_DIR "/tests/fuzz/samples/" + name}) {
      CAPTURE(file.path());
      CHECK(target(read_file(file, 1 << 20)) != file.path().filename().string().starts_with("bad"));
    }
  }
}

}  // namespace
}  // namespace troupe::test
