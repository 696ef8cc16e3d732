#include "adapters/memory/object_texts.hpp"

#include "adapters/manifests/final_state.hpp"
#include "adapters/manifests/storage_state.hpp"

namespace troupe {

ObjectTexts::ObjectTexts(Scenario& scenario, const EmbeddedCluster& cluster) : scenario_{scenario}, cluster_{cluster} {
  for (const auto& item : scenario.items()) {
    if (item.object) items_[{kind_of(*item.object), key_of(*item.object)}] = &item;
    if (item.manifest->role == Role{RuleKind::priority_class})
      items_[{Kind::priority_class, item.manifest->name}] = &item;
  }
}

nlohmann::ordered_json ObjectTexts::of(const Object& current) const {
  const auto kind = kind_of(current);
  const auto item = items_.find(std::pair{kind, key_of(current)});
  if (item == items_.end() && (kind == Kind::claim || kind == Kind::volume)) return created_storage(current);
  if (item == items_.end()) {
    const auto identity = ObjectIdentity::of(current);
    nlohmann::ordered_json json{{"apiVersion", info_of(kind).api_version},
                                {"kind", info_of(kind).name},
                                {"metadata", {{"name", identity.name}}}};
    if (!identity.ns.empty()) json["metadata"]["namespace"] = identity.ns;
    if (const auto* level = as<PriorityLevel>(current)) json["value"] = level->value;
    return json;
  }
  auto json = final_state(scenario_, *item->second, item->second->object ? &current : nullptr);
  if (const auto* results = kind == Kind::pod ? cluster_.results(*as<Pod>(current)) : nullptr) {
    for (const auto& [key, value] : *results) json["metadata"]["annotations"][key] = value;
  }
  return json;
}

}  // namespace troupe
