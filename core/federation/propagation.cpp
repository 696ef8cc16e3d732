#include "core/federation/propagation.hpp"

namespace troupe {

Placement Placement::of(const TypeConfig& type, const Tree& federated, const Tree* space,
                        std::span<const MemberState> members) {
  auto own = placement_of(federated, members);
  const auto homes = type.target.namespaced && space ? placement_of(*space, members) : own;
  if (!own || !homes) return {{}, "ComputePlacementFailed"};
  if (type.target.namespaced && !space) return {{}, "NamespaceNotFederated"};
  std::erase_if(*own, [&](const std::string& name) { return !homes->contains(name); });
  return {std::move(*own)};
}

bool is_system_namespace(std::string_view name, std::string_view federation_namespace) {
  return name == "default" || name == "kube-system" || name == "kube-public" || name == "kube-federation-system" ||
         name == federation_namespace;
}

std::optional<Tree> propagation_status(const Tree& federated, const Placement& placement,
                                       const std::map<std::string, std::string>& members, WallTime now) {
  Tree clusters;
  auto reason = placement.fault;
  for (const auto& [name, status] : members) {
    auto& entry = clusters.emplace_back(Tree{{"name", name}});
    if (!status.empty()) entry["status"] = status;
    if (!status.empty() && reason.empty()) reason = "CheckClusters";
  }
  const auto& old = part(federated, "status");
  const auto& generation = part(federated, "metadata", "generation");
  const auto conditions = items_at(old, "conditions");
  const auto& before = conditions.empty() ? part(old, "") : conditions.front();
  const bool is_same =
      part(before, "status") == (reason.empty() ? "True" : "False") && text_at(before, "reason") == reason;
  if (is_same && part(old, "clusters") == clusters && part(old, "observedGeneration") == generation)
    return std::nullopt;

  Tree condition{
      {"type", "Propagation"},
      {"status", reason.empty() ? "True" : "False"},
      {"lastUpdateTime", format_time(now)},
      {"lastTransitionTime",
       is_same && before.contains("lastTransitionTime") ? text_at(before, "lastTransitionTime") : format_time(now)}};
  if (!reason.empty()) condition["reason"] = reason;
  return Tree{{"observedGeneration", generation}, {"clusters", clusters}, {"conditions", Tree::array({condition})}};
}

std::vector<Event> template_warnings(const Tree& federated) {
  static constexpr EventType annotations{"Warning", "AnnotationsNotSupported", "Reading"};
  static constexpr EventType finalizers{"Warning", "FinalizersNotSupported", "Reading"};
  std::vector<Event> warnings;
  for (const auto& [field, type] : {std::pair{"annotations", &annotations}, {"finalizers", &finalizers}}) {
    if (!part(federated, "spec", "template", "metadata", field).empty())
      warnings.push_back(
          event_on(federated, *type,
                   cat("the template's ", field, " are dropped, since those of a copy belong to its cluster")));
  }
  return warnings;
}

}  // namespace troupe
