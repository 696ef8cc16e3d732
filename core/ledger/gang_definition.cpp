#include "core/ledger/gang_definition.hpp"

#include <absl/strings/str_split.h>

namespace troupe {
namespace {

const Shared<Dialect>& bundle_dialect() {
  static const Shared<Dialect> dialect{{.name = "bundle", .needs_free_resources = true}};
  return dialect;
}

std::pair<std::string, std::string> split_name(const std::string& full_name) {
  const auto slash = full_name.find('/');
  return {full_name.substr(0, slash), full_name.substr(slash + 1)};
}

/// The list must be sorted. The name, such as `lead+work`, says what the list was.
GroupName bundle_of(const GroupName& own, std::vector<std::string> list) {
  const auto full_name = cat(own.ns, "/", own.name);
  if (const auto at = std::ranges::lower_bound(list, full_name); at == list.end() || *at != full_name)
    list.insert(at, full_name);
  if (list.size() == 1) return own;
  const auto ns = split_name(list.front()).first;
  for (auto& entry : list) entry = entry.starts_with(cat(ns, "/")) ? split_name(entry).second : entry;
  return {bundle_dialect(), ns, join(list, "+")};
}

std::string not_found(std::string_view name) { return cat("pod group ", name, " not found"); }

using Declarations = std::vector<const Gang::Declaration*>;

class GangDefiner {
 public:
  GangDefiner(const ObjectStore& store, const Gang& gang) : store_{store}, gang_{gang} {}

  GangDefinition define() && {
    Declarations all;
    for (const auto& each : gang_.declarations) all.push_back(&each);
    const GroupName name{gang_.dialect, gang_.ns, gang_.name};
    auto group = gang_.dialect == bundle_dialect() ? of_bundle(all) : of_group(name, all);
    if (group && !group->spec.parent.name.empty()) {
      result_.fault = cat("the parents of pod group ", gang_.name, " form a cycle, or are more than ", most_part_depth);
    } else if (group && result_.fault.empty() && gang_of_group(store_, name, &*group).key() == gang_.key) {
      result_.has_group = group->dialect->has_pod_groups();
      add_children(name, group->spec, group->spec.root, 1);
      if (!group->spec.root.children.empty()) raise_minimum(group->spec.root);
      choose_queue(group->spec);
      result_.group = std::move(group);
    }
    return std::move(result_);
  }

 private:
  std::optional<PodGroup> of_group(const GroupName& name, const Declarations& declarations) {
    if (name.dialect->has_pod_groups()) {
      const auto* group = store_.find_group(name);
      return group ? std::optional{*group} : std::nullopt;
    }
    if (declarations.empty()) return std::nullopt;
    PodGroup group{.ns = name.ns, .name = name.name, .dialect = name.dialect, .spec = {.root = {.min = 0}}};
    auto& spec = group.spec;
    for (const auto* each : declarations) {
      const auto& declared = *each->says->declared;
      spec.root.min = std::max(spec.root.min, declared.min);
      for (const auto& role : declared.roles) spec.roles[role.role] = std::max(spec.roles.get(role.role), role.min);
    }
    if (name.dialect->owner_kind != Kind::pod) take_from_owner(group, declarations);
    if (spec.root.min > 0) return group;
    if (result_.fault.empty())
      result_.fault =
          cat(not_found(name.name), ": none of its pods has ", declarations.front()->says->declared->min_key);
    return std::nullopt;
  }

  void take_from_owner(PodGroup& group, const Declarations& declarations) {
    const auto& named = declarations.front()->says->declared->owner;
    result_.owner = named.empty() ? group.name : named;
    const auto* owner = store_.find_gangs(group.dialect->owner_kind, group.ns, result_.owner);
    auto& min = group.spec.root.min;
    if (owner) {
      group.uid = owner->uid;
      group.created = owner->created;
      group.status.succeeded = owner->succeeded;
      if (min == 0) result_.fault = owner->unreadable_mark;
      if (min == 0) min = owner->min_of_all;
    }
    if (min > 0) return;
    for (const auto* each : declarations) {
      if (const auto* entry = owner ? owner->entries.find(each->says->declared->owner_entry) : nullptr)
        min = std::max(min, entry->min);
    }
    if (min == 0) {
      result_.fault = cat(not_found(result_.owner), ": its minimum is to come from the ",
                          info_of(group.dialect->owner_kind).name, " of that name", owner ? ", which gives none" : "");
    }
  }

  PodGroup of_bundle(const Declarations& all) {
    PodGroup bundle{.ns = gang_.ns, .name = gang_.name, .dialect = gang_.dialect};
    for (const std::string& entry : std::vector<std::string>(absl::StrSplit(gang_.name, '+'))) {
      const auto [ns, name] = entry.find('/') == std::string::npos ? std::pair{gang_.ns, entry} : split_name(entry);
      Declarations own;
      for (const auto* each : all) {
        if (each->ns == ns && each->says->group == name) own.push_back(each);
      }
      // Only its pods say which dialect a group has.
      const GroupName inner{own.empty() ? Shared<Dialect>{} : own.front()->says->dialect, ns, name};
      const auto group = of_group(inner, own);
      if (!group && !own.empty() && result_.fault.empty()) result_.fault = not_found(name);
      add_part(group.value_or(PodGroup{.ns = ns, .name = name}), bundle.spec, bundle.spec.root);
    }
    if (all.empty()) result_.fault = not_found(gang_.name);
    return bundle;
  }

  void add_children(const GroupName& parent, WorkloadSpec& whole, PodSet& set, int depth) {
    if (depth > most_part_depth) return;
    for (const auto* child : store_.children_of(parent)) {
      auto& part = add_part(*child, whole, set);
      add_children({child->dialect, child->ns, child->name}, whole, part, depth + 1);
    }
  }

  /// The gang gets the strictest of its groups' terms.
  PodSet& add_part(const PodGroup& group, WorkloadSpec& whole, PodSet& parent) {
    const auto& spec = group.spec;
    if (group.dialect->has_pod_groups()) result_.inner_groups.push_back({group.dialect, group.ns, group.name});
    whole.unreadable |= spec.unreadable;
    if (whole.unsupported.empty()) whole.unsupported = spec.unsupported;
    whole.protection = {whole.protection.preemptable && spec.protection.preemptable,
                        std::max(whole.protection.cooldown, spec.protection.cooldown)};
    for (const auto& [name, amount] : spec.min_resources)
      whole.min_resources[name] = saturating_add(whole.min_resources.get(name), amount);
    auto& part = parent.children.emplace_back(spec.root);
    part.name = group.name;
    part.group_ns = group.ns;
    if (part.topology && part.topology->is_for_whole_gang &&
        (!whole.root.topology || whole.root.topology == part.topology))
      whole.root.topology = std::exchange(part.topology, std::nullopt);
    if (whole.unreadable_mark.empty()) whole.unreadable_mark = spec.unreadable_mark;
    return part;
  }

  /// So that the minimum of a gang with parts says how many pods it starts with.
  static void raise_minimum(PodSet& root) {
    root.min =
        static_cast<std::int32_t>(std::clamp<std::int64_t>(Part{root}.fewest_to_complete(), root.min, INT32_MAX));
  }

  void choose_queue(WorkloadSpec& spec) const {
    if (spec.queue != default_queue || !store_.has_queues()) return;
    for (const auto& each : gang_.declarations) {
      const auto& says = *each.says;
      if (says.queue.empty() || (spec.queue != default_queue && spec.queue <= says.queue)) continue;
      spec.queue = says.queue;
      spec.is_queue_optional = says.is_queue_optional;
    }
  }

  const ObjectStore& store_;
  const Gang& gang_;
  GangDefinition result_;
};

}  // namespace

GroupName gang_of_group(const ObjectStore& store, GroupName name, const PodGroup* group) {
  if (group && !group->spec.bundle.empty()) return bundle_of(name, group->spec.bundle);
  for (int depth = 0; depth < most_part_depth && group && !group->spec.parent.name.empty(); ++depth) {
    name = {group->spec.parent.dialect, name.ns, group->spec.parent.name};
    group = store.find_group(name);
  }
  return name;
}

std::optional<GroupName> gang_of_pod(const ObjectStore& store, const Pod& pod) {
  const auto& says = *pod.membership;
  if (!says.names_a_group()) {
    const auto* owner = says.dialect->has_pod_groups() ? nullptr : store.gang_owner_of(pod);
    return owner ? std::optional{GroupName{owner->dialect, pod.ns, pod.owner->name}} : std::nullopt;
  }
  GroupName name{says.dialect, pod.ns, says.group};
  if (!says.dialect->reads_members) return name;
  const auto& declared = *says.declared;
  const auto* owner = says.dialect->owner_kind == Kind::pod
                          ? nullptr
                          : store.find_gangs(says.dialect->owner_kind, pod.ns, declared.owner);
  if (const auto* entry = owner ? owner->entries.find(declared.owner_entry) : nullptr) name.name += entry->suffix;
  const auto* group = store.find_group(name);
  if (!declared.bundle.empty() && (!group || group->spec.bundle.empty())) return bundle_of(name, declared.bundle);
  return gang_of_group(store, std::move(name), group);
}

GangDefinition definition_of(const ObjectStore& store, const Gang& gang) { return GangDefiner{store, gang}.define(); }

std::string queue_for(const ObjectStore& store, const std::string& ns, const std::string& named, bool is_optional) {
  if (!named.empty() && named != default_queue && (!is_optional || store.find<Queue>(named))) return named;
  const auto* space = store.has_queues() ? store.find<Namespace>(ns) : nullptr;
  return space && !space->queue.empty() ? space->queue : std::string{default_queue};
}

}  // namespace troupe
