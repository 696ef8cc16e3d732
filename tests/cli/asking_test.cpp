#include "cli/kind_names.hpp"
#include "tests/support/command.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

TEST_CASE("a kind may be written as for kubectl", "[cli]") {
  for (const auto& [written, kind] : std::map<std::string, std::string>{{"Job", "job"},
                                                                        {"jobs.v1.batch", "job"},
                                                                        {"sts", "statefulset"},
                                                                        {"PyTorchJobs.kubeflow.org", "pytorchjob"},
                                                                        {"pg", "podgroup"},
                                                                        {"repositories", "repository"},
                                                                        {"sandboxes", "sandbox"},
                                                                        {"prometheus", "prometheus"}})
    CHECK(singular_kind(written) == kind);
}

TEST_CASE("commands that ask a running troupe refuse bad usage before they connect", "[cli]") {
  const auto refusal_to = [](std::vector<std::string> arguments) {
    const auto result = run_command(std::move(arguments));
    CHECK(result.status == 2);
    return result.err;
  };
  CHECK_THAT(refusal_to({"explain", "lab/job/train"}), Contains("KIND/NAME"));
  CHECK_THAT(refusal_to({"jobs", "--state", "asleep"}), Contains("waiting"));
  CHECK_THAT(refusal_to({"jobs", "--server", "localhost:1", "--context", "other"}), Contains("excludes"));
  CHECK_THAT(refusal_to({"page", "--listen", ":8080", "--server", "localhost:1"}), Contains("loopback"));
}

}  // namespace
}  // namespace troupe::test
