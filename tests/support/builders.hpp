#pragma once

#include <string>

#include <nlohmann/json.hpp>

#include "adapters/codec/decoder.hpp"
#include "core/config/config.hpp"

// Short fixtures. Each `yaml` argument is the inside of a flow map, such as "cpu: 2, memory: 1Gi".

namespace troupe::test {

nlohmann::json from_yaml(std::string_view yaml);

/// An object of the kind, as the API server would send it.
Object decoded(Kind kind, const nlohmann::json& object);

/// An object of any other kind. `yaml` holds its fields, and may add to its metadata.
Object object(Kind kind, const std::string& name, std::string_view yaml);

/// Its UID is its name, and it has one container.
class PodBuilder {
 public:
  explicit PodBuilder(const std::string& name);

  PodBuilder& requests(std::string_view yaml) { return container(cat("resources: {requests: {", yaml, "}}")); }
  PodBuilder& cpu(int cores) { return requests(cat("cpu: ", cores)); }
  PodBuilder& on(std::string_view node) { return spec(cat("nodeName: ", node)); }
  PodBuilder& priority(int value) { return spec(cat("priority: ", value)); }
  PodBuilder& labels(std::string_view yaml) { return metadata(cat("labels: {", yaml, "}")); }
  PodBuilder& container(std::string_view yaml);
  PodBuilder& claims(const std::vector<std::string>& names);
  /// `side` is podAffinity or podAntiAffinity.
  PodBuilder& must(std::string_view side, std::string_view terms) {
    return spec(cat("affinity: {", side, ": {requiredDuringSchedulingIgnoredDuringExecution: [", terms, "]}}"));
  }
  PodBuilder& prefers(std::string_view side, int weight, std::string_view term) {
    return spec(cat("affinity: {", side, ": {preferredDuringSchedulingIgnoredDuringExecution: [{weight: ", weight,
                    ", podAffinityTerm: ", term, "}]}}"));
  }
  PodBuilder& spec(std::string_view yaml) { return merge("spec", yaml); }
  PodBuilder& metadata(std::string_view yaml) { return merge("metadata", yaml); }
  PodBuilder& status(std::string_view yaml) { return merge("status", yaml); }

  const nlohmann::json& json() const { return json_; }
  Shared<Pod> build() const { return std::get<Shared<Pod>>(decoded(Kind::pod, json_)); }
  operator Object() const { return build(); }

 private:
  PodBuilder& merge(const char* section, std::string_view yaml);

  nlohmann::json json_;
};

/// It has 4 CPUs, 16Gi and 110 pods, and its host name label.
class NodeBuilder {
 public:
  explicit NodeBuilder(const std::string& name);

  NodeBuilder& has(std::string_view yaml) { return status(cat("allocatable: {", yaml, "}")); }
  NodeBuilder& cpu(int cores) { return has(cat("cpu: ", cores)); }
  NodeBuilder& labels(std::string_view yaml) { return merge("metadata", cat("labels: {", yaml, "}")); }
  NodeBuilder& taints(std::string_view items) { return spec(cat("taints: [", items, "]")); }
  NodeBuilder& spec(std::string_view yaml) { return merge("spec", yaml); }
  NodeBuilder& status(std::string_view yaml) { return merge("status", yaml); }

  const nlohmann::json& json() const { return json_; }
  operator Object() const { return decoded(Kind::node, json_); }

 private:
  NodeBuilder& merge(const char* section, std::string_view yaml);

  nlohmann::json json_;
};

inline PodBuilder pod(const std::string& name) { return PodBuilder{name}; }
inline NodeBuilder node(const std::string& name) { return NodeBuilder{name}; }

/// A pod term or a spread constraint over the pods labelled `app`.
inline std::string over(std::string_view app, std::string_view key, std::string_view more = "") {
  return cat("{labelSelector: {matchLabels: {app: ", app, "}}, topologyKey: ", key, ", ", more, "}");
}

/// A KubeSchedulerConfiguration with these top-level fields.
SchedulerConfig config_with(std::string_view yaml);

/// One profile, default-scheduler, with these fields, and no leader election.
SchedulerConfig profile_with(std::string_view yaml = "");

/// The UIDs of victims.
template <class Victims>
std::vector<std::string> uids_of(const Victims& victims) {
  std::vector<std::string> uids;
  uids.reserve(victims.size());
  for (const auto& victim : victims) uids.push_back(victim.uid);
  return uids;
}

/// The date at which a World's clock starts.
inline WallTime world_origin() { return std::chrono::sys_days{std::chrono::year{2025} / 1 / 1}; }

/// The metadata field of an object that was created then.
inline std::string born(Duration after_origin = {}) {
  return cat("creationTimestamp: '",
             format_time(world_origin() + std::chrono::floor<std::chrono::seconds>(after_origin)), "'");
}

}  // namespace troupe::test
