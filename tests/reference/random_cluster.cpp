#include "tests/reference/random_cluster.hpp"

#include <random>

namespace troupe::test::naive {
namespace {

constexpr std::int64_t gibibyte = std::int64_t{1} << 30;
constexpr auto host_key = "kubernetes.io/hostname";
constexpr auto zone_key = "topology.kubernetes.io/zone";

class ClusterMaker {
 public:
  explicit ClusterMaker(const ClusterRecipe& recipe) : recipe_{recipe}, random_{recipe.seed} {}

  std::vector<Object> make() {
    std::vector<Object> objects{Shared<Namespace>{{"default", {}}}, Shared<Namespace>{{"shop", {{"team", "red"}}}},
                                Shared<Service>{{"default", "front", app_selector()}},
                                Shared<DisruptionBudget>{{"default", "guard", app_selector(), below(3)}}};
    for (int i = 0; i < recipe_.nodes; ++i) {
      objects.emplace_back(Shared<Node>{make_node(cat("n", i))});
      for (int j = below(4); j > 0; --j) {
        auto placed = make_pod();
        placed.uid = placed.name = cat("old-", i, "-", j);
        placed.node = cat("n", i);
        placed.priority = recipe_.victims ? 10 * below(2) : 100;
        placed.started = WallTime{std::chrono::seconds{below(5)}};
        placed.terminating = chance(5);
        placed.finished = chance(5);
        objects.emplace_back(Shared<Pod>{std::move(placed)});
      }
    }
    // Replicas and one-offs, so that the caches are both hit and missed.
    for (int i = 0; i < recipe_.pods;) {
      auto replica = make_pod();
      for (int copies = chance(40) ? 1 + below(8) : 1; copies > 0; --copies) {
        replica.uid = replica.name = cat("new-", i++);
        objects.emplace_back(Shared<Pod>{replica});
      }
    }
    return objects;
  }

 private:
  int below(int bound) { return static_cast<int>(random_() % bound); }
  bool chance(int percent) { return below(100) < percent; }
  std::string pick(std::initializer_list<const char*> options) {
    return std::data(options)[below(static_cast<int>(options.size()))];
  }
  std::string app() { return pick({"web", "db", "cache", "batch", "log", "api"}); }
  Selector app_selector() { return {{{"app", chance(85) ? Operator::in : Operator::not_in, {app()}}}}; }

  Node make_node(const std::string& name) {
    const std::int64_t cores = 4 << below(3);
    Node node{name, {{host_key, name}, {"disk", pick({"ssd", "hdd"})}}};
    if (chance(90)) node.labels[zone_key] = pick({"a", "b", "c"});
    if (chance(12)) node.taints.push_back({"team", "ml", TaintEffect::no_schedule});
    if (chance(20)) node.taints.push_back({"spot", "", TaintEffect::prefer_no_schedule});
    node.unschedulable = chance(4);
    node.allocatable = {
        {"cpu", cores * 1000}, {"memory", cores * (2 + below(3)) * gibibyte}, {"pods", chance(15) ? 5 : 110}};
    if (chance(30)) node.allocatable["example.com/gpu"] = 4;
    if (chance(30)) node.images.emplace_back(Image{"big:1", gibibyte});
    return node;
  }

  PodTerm make_term(const std::string& key, int weight) {
    PodTerm term{.selector = app_selector(), .topology_key = key, .weight = weight};
    if (chance(15)) term.namespaces = {"shop"};
    if (chance(15)) term.namespace_selector = chance(50) ? Selector{} : Selector{{{"team", Operator::does_not_exist}}};
    return term;
  }

  SpreadConstraint make_spread(const std::string& key, const Labels& labels) {
    const bool hard = recipe_.interplay && chance(60);
    return {
        key,        1 + below(2), hard, chance(80) ? Selector::of(labels) : app_selector(), hard && chance(15) ? 4 : 1,
        chance(80), chance(20)};
  }

  Constraints make_constraints(const Labels& labels) {
    Constraints made{.images = {pick({"big:1", "small:1"})}};
    if (chance(15)) made.node_selector["disk"] = "ssd";
    if (chance(10)) made.node_affinity.required = {NodeTerm{{{zone_key, Operator::not_in, {"a"}}}}};
    if (chance(20)) made.node_affinity.preferred = {{1 + below(100), {{{zone_key, Operator::in, {"b"}}}}}};
    if (chance(25)) made.tolerations = {{.key = pick({"team", "spot", ""}), .any_value = true}};
    if (chance(8)) made.host_ports = {{80 + below(2)}};
    for (int i = recipe_.interplay && chance(12) ? 1 + below(2) : 0; i > 0; --i)
      made.pod_affinity.required.push_back(make_term(pick({host_key, zone_key, zone_key}), 0));
    if (chance(12)) made.pod_anti_affinity.required = {make_term(chance(90) ? host_key : zone_key, 0)};
    for (auto* side : {&made.pod_affinity, &made.pod_anti_affinity}) {
      if (chance(15)) side->preferred = {make_term(pick({host_key, zone_key}), 1 + below(100))};
    }
    for (const auto* key : {zone_key, host_key}) {
      if (chance(18)) made.spread.push_back(make_spread(key, labels));
    }
    return made;
  }

  Pod make_pod() {
    Demand demand{.padded_cpu = 100, .padded_memory = 200 << 20};
    if (chance(90)) demand.requests["cpu"] = demand.padded_cpu = 250 * (1 + below(12));
    if (chance(90)) demand.requests["memory"] = demand.padded_memory = gibibyte * (1 + below(6));
    if (chance(8)) demand.requests["example.com/gpu"] = 1 + below(3);
    Pod pod{.ns = pick({"default", "default", "default", "shop"}),
            .labels = Labels{{"app", app()}},
            .scheduler_name = std::string{"default-scheduler"},
            .demand = demand};
    pod.constraints = make_constraints(*pod.labels);
    pod.priority = 10 * below(4);
    pod.never_preempts = chance(10);
    return pod;
  }

  ClusterRecipe recipe_;
  std::mt19937 random_;
};

}  // namespace

std::vector<Object> random_cluster(const ClusterRecipe& recipe) { return ClusterMaker{recipe}.make(); }

}  // namespace troupe::test::naive
