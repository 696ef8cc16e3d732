#include "core/placement/plugins/registry.hpp"
#include "tests/support/bench.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

std::string plugins_at(std::string_view plugins, Point point) {
  std::vector<std::string> names;
  const auto config = profile_with(cat("plugins: {", plugins, "}"));
  for (const auto& [id, weight] : config.profiles.front().at(point))
    names.push_back(cat(plugin_info(id).name, ":", weight));
  return join(names, " ");
}

TEST_CASE("an empty config has kube-scheduler's defaults", "[core]") {
  const auto config = config_with("");
  CHECK(config.profiles.front().name == "default-scheduler");
  CHECK(config.client.qps == 50);
  CHECK(config.election.name == "kube-scheduler");
  CHECK(config.max_backoff == 10s);
  CHECK(plugins_at("", Point::score) ==
        "TaintToleration:3 NodeAffinity:2 NodeResourcesFit:1 VolumeBinding:1 PodTopologySpread:2 InterPodAffinity:2 "
        "DynamicResources:2 NodeResourcesBalancedAllocation:1 ImageLocality:1 DevicePacking:5");
}

TEST_CASE("plugin sets merge as kube-scheduler's do", "[core]") {
  CHECK(plugins_at("score: {disabled: [{name: '*'}], enabled: [{name: ImageLocality, weight: 4}]}", Point::score) ==
        "ImageLocality:4");
  CHECK_THAT(plugins_at("multiPoint: {enabled: [{name: TaintToleration}]}", Point::score),
             Catch::StartsWith("TaintToleration:1 NodeAffinity:2"));
  CHECK_THAT(plugins_at("filter: {enabled: [{name: NodePorts}], disabled: [{name: NodeName}, {name: Unknown}]}",
                        Point::filter),
             Catch::StartsWith("NodePorts:1 NodeUnschedulable:1 TaintToleration"));
  CHECK(plugins_at("multiPoint: {disabled: [{name: DefaultPreemption}]}", Point::post_filter) == "DynamicResources:2");
}

TEST_CASE("a broken config is refused with the field's path", "[core]") {
  struct Row {
    std::string rule;
    std::string yaml;
  };
  const auto args = [](std::string_view plugin, std::string_view yaml) {
    return cat("profiles: [{pluginConfig: [{name: ", plugin, ", args: {", yaml, "}}]}]");
  };
  const auto extender = [](std::string_view yaml) { return cat("extenders: [{urlPrefix: 'http://x', ", yaml, "}]"); };
  for_rows<Row>(
      {{"apiVersion", "apiVersion: kubescheduler.config.k8s.io/v2"},
       {"paralelism", "paralelism: 2"},
       {"percentageOfNodesToScore", "percentageOfNodesToScore: 101"},
       {"podMaxBackoffSeconds", "podInitialBackoffSeconds: 5, podMaxBackoffSeconds: 4"},
       {"leaderElection.leaseDuration", "leaderElection: {leaseDuration: 5s}"},
       {"profiles[1].schedulerName", "profiles: [{schedulerName: a}, {schedulerName: a}]"},
       {"plugins.score.enabled[0].name", "profiles: [{plugins: {score: {enabled: [{name: NodePorts}]}}}]"},
       {"plugins.filter.enabled[0].name", "profiles: [{plugins: {filter: {enabled: [{name: Extender}]}}}]"},
       {"plugins.bind", "profiles: [{plugins: {bind: {disabled: [{name: '*'}]}}}]"},
       {"args.scoringStrategy.type", args("NodeResourcesFit", "scoringStrategy: {}")},
       {"args.resources[0].weight", args("NodeResourcesBalancedAllocation", "resources: [{name: cpu, weight: 2}]")},
       {"args.hardPodAffinityWeight", args("InterPodAffinity", "hardPodAffinityWeight: 101")},
       {"args.defaultingType", args("PodTopologySpread", "defaultConstraints: [{}]")},
       {"args.minCandidateNodesPercentage",
        args("DefaultPreemption", "minCandidateNodesPercentage: 0, minCandidateNodesAbsolute: 0")},
       {"args.bindTimeoutSeconds", args("VolumeBinding", "bindTimeoutSeconds: -1")},
       {"extenders[0].weight", extender("prioritizeVerb: p")},
       {"extenders[0].urlPrefix", "extenders: [{urlPrefix: 'file:///x', filterVerb: f}]"},
       {"extenders[0].managedResources[0].name", extender("managedResources: [{name: cpu}]")},
       {"extenders[0].tlsConfig.caData", extender("tlsConfig: {caData: '?'}")},
       {"extenders[1].bindVerb",
        "extenders: [{urlPrefix: 'http://a', bindVerb: b}, {urlPrefix: 'http://b', bindVerb: b}]"}},
      [](const Row& row) { CHECK_THROWS_WITH(config_with(row.yaml), Contains(row.rule + ": ")); });
}

TEST_CASE("an extender's ignored resources leave the fit filter", "[core]") {
  const auto config = config_with(
      "extenders: [{urlPrefix: 'https://x/', enableHTTPS: true, managedResources: [{name: a.io/x, ignoredByScheduler: "
      "true}, {name: a.io/z}]}]");
  const Profiles profiles{config};
  const Bench bench{{node("n1")}};
  CHECK(profiles.first().admits({*pod("p").requests("a.io/x: 1").build(), bench.ledger}, 0));
  CHECK_FALSE(profiles.first().admits({*pod("p").requests("a.io/z: 1").build(), bench.ledger}, 0));
  CHECK(config.extenders.front().url == "https://x");
  CHECK(config.extenders.front().tls.insecure);
  CHECK(config.extenders.front().manages(*pod("p").requests("a.io/z: 1").build()));
  CHECK_FALSE(config.extenders.front().manages(*pod("p").cpu(1).build()));
}

}  // namespace

}  // namespace troupe::test
