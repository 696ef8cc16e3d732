#include "adapters/manifests/expanded_input.hpp"

#include "adapters/manifests/controllers/controller.hpp"

namespace troupe {
namespace {

Expansion expansion_of(const Inventory& inventory, const Manifest& manifest, JsonParser& parser) {
  Expansion made{inventory, manifest, parser.parse(manifest.json).value()};
  try {
    manifest.blamed([&] { std::get<const Controller*>(manifest.role)->expand(made); });
  } catch (const nlohmann::json::type_error&) {
    throw InputError{cat(manifest.describe(), ": one of its fields has the wrong type")};
  }
  return made;
}

}  // namespace

ExpandedInput::ExpandedInput(const Inventory& inventory) : inventory_{inventory} {
  entries.reserve(inventory.manifests().size());
  std::int64_t position = 0;
  for (const auto& manifest : inventory.manifests()) {
    const auto fate = manifest.role == Role{Kind::pod} ? Inventory::Fate::stays : inventory.fate_of(manifest);
    if (manifest.is_workload() && (fate != Inventory::Fate::stays || manifest.replaced))
      add_earlier(manifest.replaced ? *manifest.replaced : manifest);
    // A changed workload makes its Jobs and PodGroups anew, but a Deployment's old ReplicaSets stay.
    const bool is_remade = (manifest.is_workload() && manifest.kind != "ReplicaSet") || manifest.is_pod_group();
    if (fate == Inventory::Fate::stays ||
        (fate == Inventory::Fate::owner_changes && (!is_remade || manifest.is_change)))
      add(manifest, position);
    ++position;
  }
}

void ExpandedInput::add(const Manifest& manifest, std::int64_t position) {
  entries.push_back({&manifest, position, pod_sets.size(), pod_sets.size()});
  if (!manifest.is_workload()) return;
  auto made = expansion_of(inventory_, manifest, parser_);
  std::ranges::move(made.pod_sets, std::back_inserter(pod_sets));
  entries.back().end_set = pod_sets.size();
  if (made.watched) watched.emplace_back(made.watched->first, made.watched->second.dump(), &manifest);
  for (auto& note : made.notes) notes.emplace_back(&manifest, std::move(note));
  for (const auto& object : made.objects) add_made(manifest, object.dump(), position);
}

void ExpandedInput::add_made(const Manifest& maker, std::string json, std::int64_t position) {
  auto manifest = Inventory::made_by(maker, texts_.emplace_back(std::move(json)));
  const auto* real = inventory_.find(manifest.kind, manifest.ns, manifest.name, manifest.api_version);
  const bool is_replaced = real && !real->is_change && inventory_.fate_of(*real) == Inventory::Fate::owner_changes &&
                           (real->is_workload() || real->is_pod_group());
  if (real && !is_replaced) return;
  if (real) manifest.replaced = std::make_shared<Manifest>(*real);
  add(made_.emplace_back(std::move(manifest)), position);
}

void ExpandedInput::add_earlier(const Manifest& manifest) {
  auto made = expansion_of(inventory_, manifest, parser_);
  std::ranges::move(made.pod_sets, std::back_inserter(earlier_pod_sets));
  for (const auto& object : made.objects) {
    const auto& child = made_.emplace_back(Inventory::made_by(manifest, texts_.emplace_back(object.dump())));
    if (child.is_workload()) add_earlier(child);
  }
}

}  // namespace troupe
