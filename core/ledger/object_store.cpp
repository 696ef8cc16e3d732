#include "core/ledger/object_store.hpp"

namespace troupe {
namespace {

template <class T>
void file_by_selector(absl::flat_hash_map<std::string, SelectorIndex<const T>>& by_namespace, const T* item, bool add) {
  if (!item || item->selector.requirements.empty()) return;
  auto& filed = by_namespace[item->ns];
  add ? filed.insert(item, filed.least_crowded(item->selector)) : filed.erase(item);
  if (filed.empty()) by_namespace.erase(item->ns);
}

/// The objects that select the pod, sorted by name.
template <class T>
std::vector<const T*> selecting(const absl::flat_hash_map<std::string, SelectorIndex<const T>>& by_namespace,
                                const Pod& pod) {
  std::vector<const T*> found;
  if (const auto filed = by_namespace.find(pod.ns); filed != by_namespace.end()) {
    filed->second.for_each_candidate(*pod.labels, [&](const T& item) {
      if (item.selector.matches(*pod.labels)) found.push_back(&item);
    });
  }
  std::ranges::sort(found, {}, &T::name);
  return found;
}

/// Why these hidden kinds cannot be listed. Missing permissions are reported first, all together.
std::string why_unlisted(KindSet kinds, const ClusterAccess& access) {
  const auto forbidden = kinds & access.forbidden;
  std::vector<std::string> names;
  for (const auto& info : kind_infos) {
    if (((forbidden != 0 ? forbidden : kinds) & bit_of(info.kind)) != 0) names.push_back(info.resource());
  }
  return forbidden != 0 ? cat("troupe may not list ", join(names, ", "), " (it needs the permissions list and watch)")
                        : cat("troupe cannot list ", join(names, ", "), " (the API server answers with errors)");
}

}  // namespace

void ObjectStore::apply(const ObjectChange& change) {
  auto& table = tables_.at(change.object.index());
  auto key = key_of(change.object);
  if (const auto before = table.extract(key)) index(before.mapped(), false);
  if (change.removed) return;
  table.emplace(std::move(key), change.object);
  index(change.object, true);
}

const Object* ObjectStore::find(Kind kind, const std::string& key) const {
  const auto& table = tables_.at(static_cast<std::size_t>(kind));
  const auto found = table.find(key);
  return found == table.end() ? nullptr : &found->second;
}

const PodGroup* ObjectStore::find_group(const GroupName& name) const {
  if (!name.dialect->has_pod_groups()) return nullptr;
  const auto key = cat(name.ns, "/", name.name);
  const Object* found = nullptr;
  for_each_kind(versions_of(name.dialect->kind), [&](Kind kind) { found = found ? found : find(kind, key); });
  return found ? as<PodGroup>(*found) : nullptr;
}

std::vector<const PodGroup*> ObjectStore::children_of(const GroupName& name) const {
  std::vector<const PodGroup*> groups;
  if (children_.empty()) return groups;
  const auto key = name.key();
  for (auto each = children_.lower_bound({key, ""}); each != children_.end() && each->first.first == key; ++each)
    groups.push_back(each->second);
  std::ranges::stable_sort(groups, {}, &PodGroup::name);
  return groups;
}

const OwnedGangs* ObjectStore::find_gangs(Kind kind, const std::string& ns, const std::string& name) const {
  const auto* owner = find(kind, cat(ns, "/", name));
  return owner ? gangs_of(*owner) : nullptr;
}

std::vector<Object> ObjectStore::all() const {
  std::vector<Object> objects;
  for (const auto& table : tables_) {
    for (const auto& [key, object] : table) objects.push_back(object);
  }
  return objects;
}

std::vector<Object> ObjectStore::by_name(Kind kind) const {
  std::vector<Object> objects;
  for (const auto& [key, object] : tables_.at(static_cast<std::size_t>(kind))) objects.push_back(object);
  std::ranges::sort(objects, {}, [](const Object& each) { return ObjectIdentity::of(each).name; });
  return objects;
}

std::optional<Hold> ObjectStore::hold_for(KindSet needed) const {
  needed &= access_.hidden;
  if (needed == 0) return std::nullopt;
  return Hold{WaitReason::permission, cat(why_unlisted(needed, access_), ", and they could limit this pod")};
}

bool ObjectStore::is_left_to_its_scheduler(const Pod& pod) const {
  return (is_yielded(Kind::queue) && *pod.scheduler_name == volcano_scheduler) ||
         (is_yielded(Kind::quota) && *pod.scheduler_name == koordinator_scheduler);
}

std::string ObjectStore::eviction_ban() const {
  if (!access_.may_bind) return "troupe may not bind pods (it needs the permission create on pods/binding)";
  // Without any of these kinds, preemption could pick the wrong victim or evict only part of a gang.
  const auto missing =
      access_.hidden & (bit_of(Kind::disruption_budget) | bit_of(Kind::priority_class) | bit_of(Kind::pod_group));
  return missing == 0 ? "" : why_unlisted(missing, access_);
}

bool ObjectStore::term_matches(const PodTerm& term, const std::string& home, const Pod& pod) const {
  if (!term.selector || !term.selector->matches(*pod.labels)) return false;
  if (term.namespaces.empty() && !term.namespace_selector) return pod.ns == home;
  return std::ranges::count(term.namespaces, pod.ns) > 0 ||
         (term.namespace_selector && namespace_matches(*term.namespace_selector, pod.ns));
}

Selector ObjectStore::siblings_of(const Pod& pod) const {
  Selector joined;
  const auto join_with = [&](const auto* holder) {
    if (!holder) return;
    for (const auto& requirement : holder->selector.requirements) {
      if (std::ranges::count(joined.requirements, requirement) == 0) joined.requirements.push_back(requirement);
    }
  };
  for (const auto* service : selecting(services_, pod)) join_with(service);
  const auto& [kind, name] = *pod.owner;
  if (kind == "ReplicaSet") join_with(find<ReplicaSet>(cat(pod.ns, "/", name)));
  if (kind == "StatefulSet") join_with(find<StatefulSet>(cat(pod.ns, "/", name)));
  if (kind == "ReplicationController") join_with(find<ReplicationController>(cat(pod.ns, "/", name)));
  return joined;
}

const OwnedGangs* ObjectStore::gang_owner_of(const Pod& pod) const {
  if (gang_owners_.empty()) return nullptr;
  const auto found = gang_owners_.find(cat(pod.ns, "/", pod.owner->kind, "/", pod.owner->name));
  return found == gang_owners_.end() ? nullptr : found->second;
}

std::vector<const DisruptionBudget*> ObjectStore::budgets_of(const Pod& pod) const {
  auto budgets = selecting(budgets_, pod);
  std::erase_if(budgets,
                [&](const DisruptionBudget* budget) { return std::ranges::count(budget->disrupted, pod.name) > 0; });
  return budgets;
}

void ObjectStore::index(const Object& object, bool add) {
  file_by_selector(services_, as<Service>(object), add);
  file_by_selector(budgets_, as<DisruptionBudget>(object), add);
  if (const auto* gangs = gangs_of(object); gangs && gangs->min_of_all > 0) {
    const auto identity = ObjectIdentity::of(object);
    const auto key = cat(identity.ns, "/", info_of(kind_of(object)).name, "/", identity.name);
    add ? void(gang_owners_[key] = gangs) : void(gang_owners_.erase(key));
  }
  if (const auto* group = as<PodGroup>(object); group && !group->spec.parent.name.empty()) {
    const auto& parent = group->spec.parent;
    const std::pair key{GroupName{parent.dialect, group->ns, parent.name}.key(),
                        GroupName{group->dialect, group->ns, group->name}.key()};
    add ? void(children_[key] = group) : void(children_.erase(key));
  }
}

bool ObjectStore::namespace_matches(const Selector& selector, const std::string& name) const {
  // If Namespaces cannot be listed, match all, so placed pods' anti-affinity holds. A pod with such terms is held.
  if (selector.requirements.empty() || is_hidden(Kind::name_space)) return true;
  const auto* known = find<Namespace>(name);
  return selector.matches(known ? known->labels : Labels{{std::string{namespace_name_label}, name}});
}

KindSet owner_kind_of(const Pod& pod) {
  for (const auto kind : {Kind::replica_set, Kind::stateful_set, Kind::replication_controller, Kind::job}) {
    if (pod.owner->kind == info_of(kind).name) return bit_of(kind);
  }
  return 0;
}

}  // namespace troupe
