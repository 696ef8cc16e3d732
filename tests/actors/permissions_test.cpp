#include "tests/support/quotas.hpp"
#include "tests/support/storage.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

void forbid(World& world, Kind kind) {
  auto& access = world.cluster.cache().access;
  access.hidden = access.forbidden = bit_of(kind);
}

TEST_CASE("a pod that a forbidden kind could limit waits, and names the permission", "[actors]") {
  struct Row {
    std::string rule;
    Kind kind;
    PodBuilder pod;
  };
  for_rows<Row>({{"queues.scheduling.volcano.sh", Kind::queue, lone_pod("p", "q")},
                 {"podgroups.scheduling.volcano.sh", Kind::pod_group, member("g", 0).metadata("name: p")},
                 {"elasticquotas.scheduling.sigs.k8s.io", Kind::quota, pod("p").cpu(1)},
                 {"persistentvolumeclaims", Kind::claim, pod("p").claims({"c"})},
                 {"csinodes.storage.k8s.io", Kind::csi_node, pod("p").claims({"c"})},
                 {"namespaces", Kind::name_space,
                  pod("p").must("podAntiAffinity", over("a", "zone", "namespaceSelector: {matchLabels: {a: b}}"))}},
                [](const Row& row) {
                  World world{{node("n1"), row.pod}};
                  if (row.kind == Kind::csi_node) {
                    world.put(bound_claim("c"));
                    world.put(volume("c", 1));
                  }
                  forbid(world, row.kind);
                  world.start();
                  world.run_for(1min);
                  CHECK(world.running().empty());
                  CHECK(world.reason_of("p") == "WaitingForPermission");
                  CHECK_THAT(world.message_of("p"), Contains("troupe may not list " + row.rule));
                });
}

TEST_CASE("nothing is evicted without the right to bind, or to see disruption budgets", "[actors]") {
  World world{{node("n1"), pod("low").cpu(4).on("n1"), pod("high").cpu(4).priority(9)}};
  const std::string missing = GENERATE("pods/binding", "poddisruptionbudgets");
  if (missing == "pods/binding") {
    world.cluster.cache().access.may_bind = false;
  } else {
    forbid(world, Kind::disruption_budget);
  }
  world.start();
  world.run_for(1min);
  CHECK(world.running() == "low");
  CHECK_THAT(world.message_of("high"), Contains(missing));
}

}  // namespace

}  // namespace troupe::test
