// How objects replace, patch and own each other.

#include <absl/strings/str_split.h>

#include "adapters/manifests/controllers/controller.hpp"
#include "adapters/manifests/known_kinds.hpp"

namespace troupe {
namespace {

std::string identity_of(std::string_view ns, std::string_view kind, std::string_view name) {
  return cat(ns, "/", kind, "/", name);
}

}  // namespace

void Inventory::keep(Manifest manifest) {
  auto& same_name = by_identity_[identity_of(manifest.ns, manifest.kind, manifest.name)];
  const auto* known =
      std::ranges::find(same_name, manifest.api_version, [&](std::size_t i) { return manifests_[i].api_version; });
  const auto position = known == same_name.end() ? manifests_.size() : *known;
  if (manifest.role != Role{Kind::pod} && !manifest.owner.kind.empty()) {
    by_owner_[identity_of(manifest.ns, manifest.owner.kind, manifest.owner.name)].push_back(position);
    if (manifest.role == Role{Kind::pod_group} || manifest.role == Role{Kind::co_group})
      group_kinds_by_owner_[manifest.owner.kind] = std::get<Kind>(manifest.role);
  }
  if (position == manifests_.size()) {
    same_name.push_back(position);
    manifests_.push_back(std::move(manifest));
    return;
  }
  auto& earlier = manifests_[position];
  if (expects_changes_) {
    if (!manifest.origin && !manifest.is_workload()) warn_of_lost_fields(manifest, earlier);
    manifest.replaced = earlier.is_change ? earlier.replaced : std::make_shared<Manifest>(earlier);
  } else {
    warn([&] { return cat(manifest.describe(), " replaces the one at ", earlier.file->locate(earlier.json)); });
  }
  earlier = std::move(manifest);
}

/// It may have been meant as a patch.
void Inventory::warn_of_lost_fields(const Manifest& manifest, const Manifest& earlier) {
  if (manifest.role != Role{Kind::quota} && manifest.role != Role{Kind::queue}) return;
  const auto spec = Json::parse(manifest.json).value("spec", Json::object());
  const auto before = Json::parse(earlier.json).value("spec", Json::object());
  std::vector<std::string> lost;
  for (const auto* key : {"min", "max", "capability", "deserved", "guarantee"}) {
    if (before.contains(key) && !spec.contains(key)) lost.push_back(cat("spec.", key));
  }
  if (!lost.empty())
    warn([&] {
      return cat(manifest.describe(), " replaces the whole object, and so drops ", join(lost, " and "),
                 "; leave out apiVersion to patch it");
    });
}

void Inventory::add_patch(const Manifest& patch, const Field& object) {
  auto origin = std::make_shared<Manifest>(patch);
  const auto* target = patch.blamed([&] {
    const auto metadata = object["metadata"];
    origin->name = metadata["name"].required_text();
    const auto ns = metadata["namespace"].view().empty() ? "default" : metadata["namespace"].text();
    const auto* found = find(patch.kind, "", origin->name, patch.api_version);
    found = found ? found : find(patch.kind, ns, origin->name, patch.api_version);
    if (!found)
      throw FieldError{{},
                       cat("this is not a whole object, and the input has no ", patch.kind, " ",
                           in_quotes(origin->name), " for it to patch")};
    if (patch.api_version.empty() && by_identity_.at(identity_of(found->ns, found->kind, found->name)).size() > 1)
      object["apiVersion"].fail("is required, since the input has that kind and name in several APIs");
    return found;
  });
  origin->ns = target->ns;
  auto json = Json::parse(target->json);
  json.merge_patch(Json::parse(patch.json));
  JsonParser parser;
  const auto& text = patched_.emplace_back(json.dump());
  add_object({.file = patch.file,
              .json = text,
              .api_version = target->api_version,
              .kind = target->kind,
              .origin = std::move(origin)},
             parser.parse(text).value());
}

const Manifest* Inventory::find(std::string_view kind, const std::string& ns, const std::string& name,
                                std::string_view api_version) const {
  const auto found = by_identity_.find(identity_of(ns, kind, name));
  if (found == by_identity_.end()) return nullptr;
  const auto group = api_version.substr(0, api_version.find('/') + 1);
  for (const auto position : found->second) {
    if (manifests_[position].api_version.starts_with(group)) return &manifests_[position];
  }
  return nullptr;
}

std::vector<const Manifest*> Inventory::owned_by(const Manifest& owner) const {
  std::vector<const Manifest*> owned;
  const auto found = by_owner_.find(identity_of(owner.ns, owner.kind, owner.name));
  for (const auto position : found == by_owner_.end() ? std::span<const std::size_t>{} : found->second)
    owned.push_back(&manifests_[position]);
  return owned;
}

std::optional<Kind> Inventory::kind_of_groups_owned_by(const std::string& kind) const {
  const auto found = group_kinds_by_owner_.find(kind);
  return found == group_kinds_by_owner_.end() ? std::nullopt : std::optional{found->second};
}

Manifest Inventory::made_by(const Manifest& maker, std::string_view json) {
  JsonParser parser;
  const auto object = parser.parse(json).value();
  Manifest manifest{.file = maker.file,
                    .json = json,
                    .api_version = object["apiVersion"].text(),
                    .kind = object["kind"].text(),
                    .ns = maker.ns,
                    .name = object["metadata"]["name"].text(),
                    .created = maker.created,
                    .owner = {maker.kind, maker.name},
                    .is_change = maker.is_change,
                    .origin = maker.origin ? maker.origin : std::make_shared<Manifest>(maker)};
  manifest.role = classify(manifest, object)->role;
  return manifest;
}

std::vector<std::string> Inventory::remove_workloads(const std::vector<std::string>& references) {
  std::vector<std::string> others;
  for (const auto& reference : references) {
    const std::vector<std::string> words = absl::StrSplit(reference, '/');
    const auto kind = words.size() == 2 || words.size() == 3 ? workload_kind_named(words.front()) : "";
    const auto key = identity_of(words.size() == 3 ? words[1] : "default", kind, words.back());
    const auto count_removed = [&] {
      return std::ranges::count(manifests_, Fate::removed, [&](const Manifest& each) { return fate_of(each); });
    };
    const auto before = kind.empty() ? 0 : count_removed();
    const bool is_new = !kind.empty() && removed_.insert(key).second;
    if (kind.empty() || (is_new && !by_identity_.contains(key) && count_removed() == before))
      others.push_back(reference);
  }
  return others;
}

Inventory::Fate Inventory::fate_of(const Manifest& manifest) const {
  if (!expects_changes_) return Fate::stays;
  if (removed_.contains(identity_of(manifest.ns, manifest.kind, manifest.name))) return Fate::removed;
  auto fate = Fate::stays;
  auto owner = manifest.owner;
  // The bound ends a cycle of owners.
  for (int depth = 0; depth < most_part_depth && !owner.kind.empty(); ++depth) {
    if (removed_.contains(identity_of(manifest.ns, owner.kind, owner.name))) return Fate::removed;
    const auto* above = find(owner.kind, manifest.ns, owner.name);
    if (above && above->is_change && above->is_workload()) fate = Fate::owner_changes;
    if (above) {
      owner = above->owner;
    } else {
      owner = owner.kind == "ReplicaSet" ? Owner{"Deployment", deployment_behind(owner.name)} : Owner{};
    }
  }
  return fate;
}

}  // namespace troupe
