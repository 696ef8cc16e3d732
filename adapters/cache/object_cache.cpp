#include "adapters/cache/object_cache.hpp"

#include <absl/container/flat_hash_set.h>

namespace troupe {
namespace {

bool same_identity(const Object& a, const Object& b) {
  const auto* pod = std::get_if<Shared<Pod>>(&a);
  return !pod || (*pod)->uid == std::get<Shared<Pod>>(b)->uid;
}

}  // namespace

void ObjectCache::put(Versioned item) {
  auto& entries = by_kind_.at(item.object.index());
  auto key = key_of(item.object);
  auto known = entries.find(key);
  if (known != entries.end() && !same_identity(known->second.item.object, item.object)) {
    remove(kind_of(item.object), key);
    known = entries.end();
  }
  if (known == entries.end()) {
    report(item.object, false);
    known = entries.emplace(std::move(key), Entry{std::move(item), ++arrivals_}).first;
  } else if (known->second.item.object == item.object) {
    known->second.item.version = std::move(item.version);
    known->second.item.json = std::move(item.json);
  } else {
    report(item.object, false);
    known->second.item = std::move(item);
  }
  notify(known->second.item.object, false);
}

void ObjectCache::remove(Kind kind, const std::string& key) {
  const auto entry = by_kind_.at(static_cast<std::size_t>(kind)).extract(key);
  if (!entry) return;
  const auto& object = entry.mapped().item.object;
  report(object, true);
  notify(object, true);
}

void ObjectCache::replace(Kind kind, std::vector<Versioned> items) {
  if (const auto& entries = by_kind_.at(static_cast<std::size_t>(kind)); !entries.empty()) {
    absl::flat_hash_set<std::string> listed;
    for (const auto& item : items) listed.insert(key_of(item.object));
    std::vector<std::string> gone;
    for (const auto& [key, entry] : entries) {
      if (!listed.contains(key)) gone.push_back(key);
    }
    std::ranges::sort(gone);
    for (const auto& key : gone) remove(kind, key);
  }
  for (auto& item : items) put(std::move(item));
}

void ObjectCache::clear() {
  by_kind_ = {};
  access = {};
  changes_.clear();
  keeping_changes_ = false;
}

const Versioned* ObjectCache::find(Kind kind, const std::string& key) const {
  const auto& entries = by_kind_.at(static_cast<std::size_t>(kind));
  const auto found = entries.find(key);
  return found == entries.end() ? nullptr : &found->second.item;
}

const Versioned* ObjectCache::find(const Pod& pod) const {
  const auto* found = find(Kind::pod, pod.full_name());
  return found && std::get<Shared<Pod>>(found->object)->uid == pod.uid ? found : nullptr;
}

std::vector<Object> ObjectCache::list(Kind kind) const {
  const auto& entries = by_kind_.at(static_cast<std::size_t>(kind));
  std::vector<std::pair<std::uint64_t, const Object*>> in_order;
  in_order.reserve(entries.size());
  for (const auto& [key, entry] : entries) in_order.emplace_back(entry.arrival, &entry.item.object);
  std::ranges::sort(in_order);
  std::vector<Object> objects;
  objects.reserve(entries.size());
  for (const auto& [arrival, object] : in_order) objects.push_back(*object);
  return objects;
}

std::vector<ObjectChange> ObjectCache::replay() {
  changes_.clear();
  keeping_changes_ = true;
  std::vector<ObjectChange> all;
  const auto add_all = [&](Kind kind) {
    for (auto& object : list(kind)) all.push_back({std::move(object)});
  };
  for (std::size_t kind = 0; kind < kind_count; ++kind) {
    if (static_cast<Kind>(kind) != Kind::pod) add_all(static_cast<Kind>(kind));
  }
  // Pods go last, so that their nodes, queues and quotas are known and each pod is counted only once.
  add_all(Kind::pod);
  return all;
}

void ObjectCache::report(const Object& object, bool removed) {
  if (keeping_changes_) changes_.push_back({object, removed});
}

void ObjectCache::notify(const Object& object, bool removed) const {
  if (const auto* pod = std::get_if<Shared<Pod>>(&object); pod && on_pod) on_pod(**pod, removed);
  if (const auto* claim = std::get_if<Shared<ResourceClaim>>(&object); claim && on_claim) on_claim(**claim, removed);
}

}  // namespace troupe
