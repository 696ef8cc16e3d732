#include "core/ledger/catalog.hpp"

namespace troupe {
namespace {

template <class T>
void file_by_selector(absl::flat_hash_map<std::string, SelectorIndex<const T>>& by_namespace, const T* item, bool add) {
  if (!item || item->selector.requirements.empty()) return;
  auto& filed = by_namespace[item->ns];
  add ? filed.insert(item, filed.least_crowded(item->selector)) : filed.erase(item);
  if (filed.empty()) by_namespace.erase(item->ns);
}

/// By name.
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

}  // namespace

void Catalog::apply(const ObjectChange& change) {
  auto& table = tables_.at(change.object.index());
  auto key = key_of(change.object);
  if (const auto before = table.extract(key)) index(before.mapped(), false);
  if (change.removed) return;
  table.emplace(std::move(key), change.object);
  index(change.object, true);
}

const Object* Catalog::find(Kind kind, const std::string& key) const {
  const auto& table = tables_.at(static_cast<std::size_t>(kind));
  const auto found = table.find(key);
  return found == table.end() ? nullptr : &found->second;
}

std::vector<Object> Catalog::all() const {
  std::vector<Object> objects;
  for (const auto& table : tables_) {
    for (const auto& [key, object] : table) objects.push_back(object);
  }
  return objects;
}

bool Catalog::term_matches(const PodTerm& term, const std::string& home, const Pod& pod) const {
  if (!term.selector || !term.selector->matches(*pod.labels)) return false;
  if (term.namespaces.empty() && !term.namespace_selector) return pod.ns == home;
  return std::ranges::count(term.namespaces, pod.ns) > 0 ||
         (term.namespace_selector && namespace_matches(*term.namespace_selector, pod.ns));
}

Selector Catalog::siblings_of(const Pod& pod) const {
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

std::vector<const DisruptionBudget*> Catalog::budgets_of(const Pod& pod) const {
  auto budgets = selecting(budgets_, pod);
  std::erase_if(budgets,
                [&](const DisruptionBudget* budget) { return std::ranges::count(budget->disrupted, pod.name) > 0; });
  return budgets;
}

void Catalog::index(const Object& object, bool add) {
  file_by_selector(services_, as<Service>(object), add);
  file_by_selector(budgets_, as<DisruptionBudget>(object), add);
}

bool Catalog::namespace_matches(const Selector& selector, const std::string& name) const {
  // Placed pods' anti-affinity then errs towards keeping pods apart. A pod's own terms are refused before this.
  if (selector.requirements.empty() || is_hidden(Kind::name_space)) return true;
  const auto* known = find<Namespace>(name);
  return selector.matches(known ? known->labels : Labels{{std::string{namespace_name_label}, name}});
}

}  // namespace troupe
