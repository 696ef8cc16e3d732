#include "adapters/manifests/storage_state.hpp"

#include "adapters/codec/decoder.hpp"
#include "adapters/codec/encode_claim.hpp"
#include "adapters/manifests/json.hpp"

namespace troupe {
namespace {

Json encode_requirements(const std::vector<Requirement>& requirements) {
  auto list = Json::array();
  for (const auto& requirement : requirements) list.push_back(encode_requirement(requirement));
  return list;
}

Json encode_terms(const StorageTerms& terms) {
  Json spec{{"storageClassName", terms.storage_class}, {"volumeMode", terms.block ? "Block" : "Filesystem"}};
  if (!terms.attributes_class.empty()) spec["volumeAttributesClassName"] = terms.attributes_class;
  for (std::size_t bit = 0; bit < access::names.size(); ++bit) {
    if ((terms.modes >> bit & 1U) != 0) spec["accessModes"].push_back(access::names.at(bit));
  }
  return spec;
}

}  // namespace

void write_storage_state(Json& json, const Object& current) {
  if (const auto* volume = as<Volume>(current); volume && !volume->claim.empty()) {
    json["spec"]["claimRef"].update({{"namespace", volume->claim.ns}, {"name", volume->claim.name}});
    if (!volume->claim.uid.empty()) json["spec"]["claimRef"]["uid"] = volume->claim.uid;
    json["status"]["phase"] = volume->available ? "Available" : "Bound";
  }
  const auto* claim = as<Claim>(current);
  if (!claim) return;
  if (!claim->selected_node.empty())
    json["metadata"]["annotations"][std::string{annotation::selected_node}] = claim->selected_node;
  if (!claim->is_bound()) return;
  json["metadata"]["annotations"][std::string{annotation::bind_completed}] = "yes";
  json["spec"].update({{"volumeName", claim->volume}, {"storageClassName", claim->terms.storage_class}});
  json["status"]["phase"] = "Bound";
}

Json created_storage(const Object& current) {
  Json json{{"apiVersion", "v1"}, {"kind", info_of(kind_of(current)).name}};
  if (const auto* claim = as<Claim>(current)) {
    json["metadata"] = {{"name", claim->name}, {"namespace", claim->ns}};
    if (!claim->owner_uid.empty())
      json["metadata"]["ownerReferences"].push_back(
          {{"apiVersion", "v1"}, {"kind", "Pod"}, {"uid", claim->owner_uid}, {"controller", true}});
    auto& spec = json["spec"] = encode_terms(claim->terms);
    spec["resources"]["requests"]["storage"] = Quantity::from_units(claim->terms.bytes).text();
    if (!claim->selector.requirements.empty())
      spec["selector"]["matchExpressions"] = encode_requirements(claim->selector.requirements);
  } else if (const auto* volume = as<Volume>(current)) {
    json["metadata"] = {{"name", volume->name}};
    auto& spec = json["spec"] = encode_terms(volume->terms);
    spec["capacity"]["storage"] = Quantity::from_units(volume->terms.bytes).text();
    spec["csi"] = {{"driver", volume->driver}, {"volumeHandle", volume->handle}};
    for (const auto& term : volume->node_affinity.value_or(std::vector<NodeTerm>{})) {
      spec["nodeAffinity"]["required"]["nodeSelectorTerms"].push_back(
          {{"matchExpressions", encode_requirements(term.on_labels)}});
    }
  }
  write_storage_state(json, current);
  return json;
}

}  // namespace troupe
