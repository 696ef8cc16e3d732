#include "tests/support/builders.hpp"

#include "adapters/codec/yaml_reader.hpp"
#include "core/config_file/config_file.hpp"

namespace troupe::test {

nlohmann::json from_yaml(std::string_view yaml) { return nlohmann::json::parse(yaml_to_json(cat("{", yaml, "}"))); }

Object decoded(Kind kind, const nlohmann::json& object) {
  JsonParser parser;
  const auto root = parser.parse(object.dump()).value();
  return Decoder{}.decode(kind, root, ObjectName::of(root));
}

PodBuilder::PodBuilder(const std::string& name)
    : json_{{"metadata", {{"name", name}, {"namespace", "default"}, {"uid", name}}},
            {"spec", {{"containers", nlohmann::json::array({{{"name", "main"}, {"image", "app:1"}}})}}}} {}

PodBuilder& PodBuilder::container(std::string_view yaml) {
  json_["spec"]["containers"][0].merge_patch(from_yaml(yaml));
  return *this;
}

PodBuilder& PodBuilder::merge(const char* section, std::string_view yaml) {
  json_[section].merge_patch(from_yaml(yaml));
  return *this;
}

NodeBuilder::NodeBuilder(const std::string& name)
    : json_{{"metadata", {{"name", name}, {"labels", {{"kubernetes.io/hostname", name}}}}},
            {"status", {{"allocatable", {{"cpu", "4"}, {"memory", "16Gi"}, {"pods", "110"}}}}}} {}

NodeBuilder& NodeBuilder::merge(const char* section, std::string_view yaml) {
  json_[section].merge_patch(from_yaml(yaml));
  return *this;
}

SchedulerConfig config_with(std::string_view yaml) {
  auto json = from_yaml("apiVersion: kubescheduler.config.k8s.io/v1, kind: KubeSchedulerConfiguration");
  json.update(from_yaml(yaml));
  return parse_config(json.dump());
}

SchedulerConfig profile_with(std::string_view yaml) {
  return config_with(cat("leaderElection: {leaderElect: false}, profiles: [{", yaml, "}]"));
}

Object object(Kind kind, const std::string& name, std::string_view yaml) {
  nlohmann::json json{{"metadata", {{"name", name}}}};
  if (info_of(kind).namespaced) json["metadata"]["namespace"] = "default";
  json.merge_patch(from_yaml(yaml));
  return decoded(kind, json);
}

PodBuilder& PodBuilder::claims(const std::vector<std::string>& names) {
  for (const auto& name : names)
    json_["spec"]["volumes"].push_back({{"name", name}, {"persistentVolumeClaim", {{"claimName", name}}}});
  return *this;
}

}  // namespace troupe::test
