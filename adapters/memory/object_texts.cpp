#include "adapters/memory/object_texts.hpp"

#include "adapters/codec/encode_claim.hpp"
#include "adapters/manifests/claim_state.hpp"
#include "adapters/manifests/final_state.hpp"
#include "adapters/manifests/storage_state.hpp"

namespace troupe {

ObjectTexts::ObjectTexts(Scenario& scenario, const EmbeddedCluster& cluster) : scenario_{scenario}, cluster_{cluster} {
  for (const auto& item : scenario.items()) {
    if (item.object) items_[{kind_of(*item.object), key_of(*item.object)}] = &item;
    if (const auto* pod = item.object ? as<Pod>(*item.object) : nullptr; pod && !pod->devices->empty())
      claim_owners_[pod->uid] = pod->name;
    if (item.manifest->role == Role{RuleKind::priority_class})
      items_[{Kind::priority_class, item.manifest->name}] = &item;
  }
}

nlohmann::ordered_json ObjectTexts::of(const Object& current) const {
  const auto kind = kind_of(current);
  const auto item = items_.find(std::pair{kind, key_of(current)});
  if (const auto* claim = as<ResourceClaim>(current))
    return of_claim(*claim, item == items_.end() ? nullptr : item->second);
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
  if (const auto* pod = as<Pod>(current); pod && !pod->devices->empty())
    write_claim_names(json, *pod, cluster_.claims().claims_of(*pod));
  if (const auto* results = kind == Kind::pod ? cluster_.results(*as<Pod>(current)) : nullptr) {
    for (const auto& [key, value] : *results) json["metadata"]["annotations"][key] = value;
  }
  return json;
}

nlohmann::ordered_json ObjectTexts::of_claim(const ResourceClaim& claim, const Scenario::Item* item) const {
  const auto* given = item ? as<ResourceClaim>(item->object.value()) : nullptr;
  // One that the simulation made may have taken the name of one that it deleted.
  if (given && given->uid != claim.uid) given = nullptr;
  const auto owner = claim_owners_.find(claim.owner_uid);
  auto json = given ? final_state(scenario_, *item, nullptr)
                    : encode_claim(claim, owner == claim_owners_.end() ? "" : owner->second);
  write_claim_state(json, given, claim, scenario_.start());
  return json;
}

}  // namespace troupe
