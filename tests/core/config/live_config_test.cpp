#include "core/config_file/live_config.hpp"

#include "tests/support/builders.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

TEST_CASE("If-Match admits only the config that it was read from", "[core]") {
  const auto first = profile_with();
  const auto second = profile_with("percentageOfNodesToScore: 30");
  CHECK(matches_etag(first, etag_of(second) + ", " + etag_of(first)));
  CHECK(matches_etag(first, "*"));
  CHECK_FALSE(matches_etag(second, etag_of(first)));
}

TEST_CASE("the Lease's record holds only under the file that it replaced", "[core]") {
  const auto file = profile_with();
  const auto posted = profile_with("percentageOfNodesToScore: 30");
  const auto record = lease_record(file, posted);
  CHECK(etag_of(revised(file, config_in_record(file, record).value())) == etag_of(posted));
  CHECK_FALSE(config_in_record(profile_with("percentageOfNodesToScore: 60"), record));
  CHECK_FALSE(config_in_record(file, "not JSON"));
  CHECK(lease_record(file, file).empty());
}

}  // namespace

}  // namespace troupe::test
