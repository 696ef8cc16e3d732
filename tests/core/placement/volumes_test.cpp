#include "tests/support/bench.hpp"
#include "tests/support/storage.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

Bench two_hosts(const std::vector<Object>& more) {
  std::vector<Object> objects{node("a").labels("topology.kubernetes.io/zone: east"),
                              node("b").labels("topology.kubernetes.io/zone: west")};
  objects.insert(objects.end(), more.begin(), more.end());
  return Bench{objects};
}

Object attach_limit(const std::string& host, int count) {
  return object(Kind::csi_node, host,
                cat("spec: {drivers: [{name: ", csi_driver, ", allocatable: {count: ", count, "}}]}"));
}

TEST_CASE("claims that cannot be used keep the whole pod out", "[core]") {
  struct Row {
    std::string rule;
    std::vector<Object> objects;
  };
  for_rows<Row>({{R"(persistentvolumeclaim "c" not found)", {}},
                 {R"(persistentvolumeclaim "c" is being deleted)",
                  {claim("c", 1, "", "metadata: {deletionTimestamp: 2025-01-01T00:00:00Z}")}},
                 {"pod has unbound immediate PersistentVolumeClaims", {claim("c", 1)}},
                 {R"(persistentvolume "c" not found)", {bound_claim("c")}}},
                [](const Row& row) {
                  CHECK(two_hosts(row.objects).message(pod("p").claims({"c"})) ==
                        cat("0/2 nodes are available: ", row.rule, "."));
                });

  const auto ephemeral = pod("p").spec("volumes: [{name: tmp, ephemeral: {}}]");
  CHECK_THAT(two_hosts({delayed_class(), claim("p-tmp", 1)}).message(ephemeral), Contains("(pod is not owner)"));
  CHECK(two_hosts({delayed_class(), claim("p-tmp", 1, "", "metadata: {ownerReferences: [{uid: p, controller: true}]}")})
            .feasible(ephemeral) == "a b");
}

TEST_CASE("volumes rule nodes in and out", "[core]") {
  struct Row {
    std::string rule;
    std::vector<Object> objects;
    std::string feasible;
    std::vector<std::string> claims{"c"};
  };
  const auto tracked = object(Kind::csi_driver, std::string{csi_driver}, "spec: {storageCapacity: true}");
  const auto capacity = [](std::string_view size) {
    return object(Kind::storage_capacity, "x",
                  cat("storageClassName: late, nodeTopology: {matchLabels: {kubernetes.io/hostname: b}}, ", size));
  };
  const auto user = pod("user").on("a").claims({"other"});
  for_rows<Row>(
      {{"a bound volume's node affinity", {bound_claim("c"), volume("c", 1, "b")}, "b"},
       {"its zone label",
        {bound_claim("c"), volume("c", 1, "", "", "metadata: {labels: {topology.kubernetes.io/zone: east__north}}")},
        "a"},
       {"its old zone label",
        {bound_claim("c"), volume("c", 1, "", "", "metadata: {labels: {failure-domain.beta.kubernetes.io/zone: west}}"),
         node("bare")},
        "b bare"},
       {"a free volume must be large enough",
        {static_class(), claim("c", 5), volume("small", 4, "a"), volume("large", 5, "b")},
        "b"},
       {"and have the access modes",
        {static_class(), claim("c", 1), volume("v", 1, "", "accessModes: [ReadOnlyMany]")},
        ""},
       {"and the volume mode", {static_class(), claim("c", 1, "volumeMode: Block"), volume("v", 1)}, ""},
       {"and match the selector",
        {static_class(), claim("c", 1, "selector: {matchLabels: {a: b}}"), volume("v", 1)},
        ""},
       {"and not be another's",
        {static_class(), claim("c", 1), volume("v", 1, "", "claimRef: {namespace: default, name: other}")},
        ""},
       {"a reserved volume goes first",
        {static_class(), claim("c", 1), volume("free", 1, "a"),
         volume("v", 9, "b", "claimRef: {namespace: default, name: c}")},
        "b"},
       {"two claims need two volumes",
        {static_class(), claim("c", 1), claim("d", 2), volume("shared", 2), volume("local", 1, "b")},
        "b",
        {"d", "c"}},
       {"one claim used twice needs one", {static_class(), claim("c", 1), volume("v", 1, "a")}, "a", {"c", "c"}},
       {"provisioning keeps to the allowed topologies",
        {delayed_class(
             "allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [west]}]}]"),
         claim("c", 1)},
        "b"},
       {"a selected node stands",
        {delayed_class(), claim("c", 1, "", "metadata: {annotations: {volume.kubernetes.io/selected-node: a}}")},
        "a"},
       {"tracked capacity is needed", {delayed_class(), claim("c", 5), tracked, capacity("capacity: 5Gi")}, "b"},
       {"the largest volume counts before it",
        {delayed_class(), claim("c", 5), tracked, capacity("capacity: 9Gi, maximumVolumeSize: 4Gi")},
        ""},
       {"the attach limit",
        {bound_claim("c"), volume("c", 1), bound_claim("other"), volume("other", 1), user, attach_limit("a", 1),
         attach_limit("b", 1)},
        "b"},
       {"a volume that is there costs nothing",
        {bound_claim("other"), volume("other", 1), user, attach_limit("a", 0)},
        "a b",
        {"other"}},
       {"an unbound claim counts as one", {delayed_class(), claim("c", 1), attach_limit("a", 0)}, "b"},
       {"so does an attachment",
        {bound_claim("c"), volume("c", 1), volume("old", 1), attach_limit("a", 1),
         object(Kind::volume_attachment, "x",
                cat("spec: {nodeName: a, attacher: ", csi_driver, ", source: {persistentVolumeName: old}}"))},
        "b"},
       {"ReadWriteOncePod serves one pod anywhere",
        {bound_claim("other", "accessModes: [ReadWriteOncePod]"), volume("other", 1), user},
        "",
        {"other"}}},
      [](const Row& row) { CHECK(two_hosts(row.objects).feasible(pod("p").claims(row.claims)) == row.feasible); });
}

TEST_CASE("an assumed pod takes the smallest volume, and keeps it from others until it is retracted", "[core]") {
  const auto first = pod("first").claims({"c"});
  auto bench = two_hosts({static_class(), claim("c", 2), claim("d", 3), volume("large", 9, "b"),
                          volume("right", 3, "a"), volume("tiny", 1, "a"), first});
  const auto assignment = bench.profile().assignment_for({*first.build(), bench.ledger}, 0);
  CHECK(assignment.volumes == std::vector<VolumeChoice>{{"default/c", "right"}});
  bench.apply(assignment);
  CHECK(bench.feasible(pod("sharer").claims({"c"})) == "a");
  const auto second = pod("second").claims({"d"}).spec("nodeSelector: {kubernetes.io/hostname: a}");
  CHECK(bench.wakes(second, [&] { return bench.apply(Forget{"first"}); }));
}

TEST_CASE("no storage change that lets a pod fit is missed", "[core]") {
  const auto probe = pod("p").claims({"c"});
  SECTION("its claim is bound") {
    auto bench = two_hosts({claim("c", 1), volume("c", 1)});
    CHECK(bench.wakes(probe, [&] { return bench.put(bound_claim("c")); }));
  }
  SECTION("a volume becomes Available") {
    auto bench = two_hosts({static_class(), claim("c", 1), volume("v", 1, "", "", "status: {phase: Pending}")});
    CHECK_FALSE(bench.wakes(probe, [&] { return bench.put(claim("unrelated", 1)); }));
    CHECK(bench.wakes(probe, [&] { return bench.put(volume("v", 1)); }));
  }
  SECTION("claims may be listed again") {
    auto bench = two_hosts({bound_claim("c"), volume("c", 1)});
    bench.apply(ClusterAccess{bit_of(Kind::claim), bit_of(Kind::claim)});
    CHECK_THAT(bench.message(probe), Contains("may not list persistentvolumeclaims"));
    CHECK(bench.feasible(pod("plain")) == "a b");
    CHECK(bench.wakes(probe, [&] { return bench.apply(ClusterAccess{}); }));
  }
}

TEST_CASE("in-tree volumes count against attach limits, and their disks conflict", "[core]") {
  const auto with = [](const std::string& name, std::string_view source) {
    return pod(name).spec(cat("volumes: [{name: v, ", source, "}]"));
  };
  const auto* reader = "gcePersistentDisk: {pdName: a, readOnly: true}";
  Bench bench{{node("n1"), with("old", reader).on("n1"),
               object(Kind::csi_node, "n1",
                      "metadata: {annotations: {storage.alpha.kubernetes.io/migrated-plugins: kubernetes.io/gce-pd}}, "
                      "spec: {drivers: [{name: pd.csi.storage.gke.io, nodeID: n1, allocatable: {count: 1}}]}")}};
  CHECK(bench.feasible(with("p", reader)) == "n1");
  CHECK_THAT(bench.message(with("p", "gcePersistentDisk: {pdName: a}")), Contains("had no available disk"));
  CHECK_THAT(bench.message(with("p", "gcePersistentDisk: {pdName: b}")), Contains("exceed max volume count"));
}

}  // namespace

}  // namespace troupe::test
