#include "core/config_file/config_file.hpp"
#include "core/placement/plugins/registry.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

std::int32_t weight_of(const SchedulerConfig& config, PluginId id) {
  const auto& scorers = config.profiles.front().at(Point::score);
  const auto found = std::ranges::find(scorers, id, &WeightedPlugin::id);
  return found == scorers.end() ? 0 : found->weight;
}

TEST_CASE("older versions keep their weights, and mean the same once written as v1", "[core]") {
  struct Row {
    std::string rule;
    std::int32_t taints;
    std::int32_t affinity;
  };
  for_rows<Row>({{"v1beta3", 3, 2},
                 {"v1beta2, healthzBindAddress: '0.0.0.0:1'", 1, 1},
                 {"v1beta2, profiles: [{plugins: {score: {enabled: [{name: NodeAffinity, weight: 7}]}}}]", 1, 7},
                 {"v1beta2, profiles: [{plugins: {multiPoint: {disabled: [{name: TaintToleration}]}}}]", 0, 1}},
                [](const Row& row) {
                  const auto config = config_with("apiVersion: kubescheduler.config.k8s.io/" + row.rule);
                  for (const auto& each : {config, revised(default_config(), public_document(config))}) {
                    CHECK(weight_of(each, PluginId::taint_toleration) == row.taints);
                    CHECK(weight_of(each, PluginId::node_affinity) == row.affinity);
                  }
                });
}

TEST_CASE("removed plugins are dropped only from versions that had them", "[core]") {
  const std::string profiles = "profiles: [{plugins: {filter: {enabled: [{name: EBSLimits}]}}}]";
  CHECK_THAT(config_with("apiVersion: kubescheduler.config.k8s.io/v1beta3, " + profiles).warnings.at(0),
             Contains("EBSLimits"));
  CHECK_THROWS_WITH(config_with(profiles), Contains("EBSLimits"));
  CHECK_THROWS_WITH(config_with("apiVersion: kubescheduler.config.k8s.io/v1beta1"), Contains("apiVersion"));
}

TEST_CASE("a revision takes only profiles and extenders, and no private key is shown or lost", "[core]") {
  const auto current = config_with(
      "podMaxBackoffSeconds: 3, extenders: [{urlPrefix: 'https://a', filterVerb: f, tlsConfig: {certData: Yw==, "
      "keyData: c2VjcmV0}}]");
  CHECK_THAT(public_document(current), !Contains("c2VjcmV0"));
  CHECK(revised(current, public_document(current)).extenders == current.extenders);

  const auto other = revised(current, R"({"podMaxBackoffSeconds": 600, "profiles": [{"schedulerName": "batch"}]})");
  CHECK(other.max_backoff == 3s);
  CHECK(other.extenders.empty());
  CHECK(other.profiles.front().name == "batch");
  CHECK_THROWS_WITH(revised(current, R"({"profile": []})"), Contains("profile"));
}

}  // namespace

}  // namespace troupe::test
