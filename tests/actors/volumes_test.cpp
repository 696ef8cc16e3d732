#include "tests/support/storage.hpp"
#include "tests/support/table.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

const Claim& claim_in(World& world, const std::string& name) {
  return *world.cluster.cache().get<Claim>(Kind::claim, "default/" + name);
}

TEST_CASE("a pod keeps its room while it waits for its volume, and holds up no other", "[actors]") {
  World world{{node("n1"), delayed_class(), claim("c", 1), pod("p").cpu(3).claims({"c"}), pod("rival").cpu(3),
               pod("small").cpu(1)}};
  world.cluster.plays_volume_controller = false;
  world.start({profile_with("pluginConfig: [{name: VolumeBinding, args: {bindTimeoutSeconds: 60}}]")});
  world.run_for(59s);
  CHECK(claim_in(world, "c").selected_node == "n1");
  CHECK(world.node_of("small") == "n1");
  REQUIRE((world.node_of("p") + world.node_of("rival")).empty());

  SECTION("it is bound once the claim and the volume are there") {
    world.put(bound_claim("c"));
    world.run_for();
    CHECK(world.node_of("p").empty());
    world.put(volume("c", 1, "", "claimRef: {namespace: default, name: c}"));
    world.run_for();
    CHECK(world.node_of("p") == "n1");
    return;
  }
  SECTION("it gives up in time") {
    world.run_for(1s);
    CHECK_THAT(world.message_of("p"), Contains("binding volumes: context deadline exceeded"));
  }
  SECTION("or when the provisioner does") {
    world.put(claim("c", 1));
    world.run_for();
    CHECK_THAT(world.message_of("p"), Contains(R"(provisioning failed for PVC "c")"));
  }
  SECTION("or when the volume is out of reach") {
    world.put(volume("c", 1, "elsewhere"));
    world.put(bound_claim("c"));
    world.run_for();
    CHECK_THAT(world.message_of("p"), Contains("node affinity doesn't match"));
  }
  SECTION("or when it is deleted") {
    world.remove(pod("p"));
    world.run_for();
  }
  CHECK(world.node_of("rival") == "n1");
}

TEST_CASE("pods of one batch never share a volume", "[actors]") {
  World world{{node("n1"), node("n2"), static_class(), volume("v1", 1, "n1"), volume("v2", 1, "n1")}};
  for (const auto* name : {"a", "b", "c"}) {
    world.put(claim(name, 1));
    world.put(pod(name).claims({name}));
  }
  world.start({.batch_size = GENERATE(1U, 256U)});
  world.run_for(1min);
  CHECK(claim_in(world, "a").volume + claim_in(world, "b").volume == "v1v2");
  CHECK(world.node_of("a") + world.node_of("b") == "n1n1");
  CHECK_THAT(world.message_of("c"), Contains("2 node(s) didn't find available persistent volumes to bind"));
}

TEST_CASE("a restart while a volume is provisioned keeps the pod to its node", "[actors]") {
  World world{{node("n1"), delayed_class(), claim("c", 1), pod("p").cpu(1).claims({"c"})}};
  world.cluster.plays_volume_controller = false;
  world.start();
  world.run_for();
  world.put(node("roomy").cpu(64));
  world.crash("binder");
  world.run_for(1s);
  world.put(volume("c", 1));
  world.put(bound_claim("c"));
  world.run_for();
  CHECK(world.node_of("p") == "n1");
}

}  // namespace

}  // namespace troupe::test
