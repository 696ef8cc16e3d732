#include "core/federation/replicas.hpp"

#include <ranges>

#include "core/config/setting.hpp"

namespace troupe {
namespace {

constexpr std::string_view replicas_path = "/spec/replicas";

/// A pod that has been unschedulable for less than this may only be waiting for the cluster autoscaler.
constexpr auto unschedulable_after = 60s;

const Tree& condition_of(const Tree& pod, std::string_view type) {
  const auto conditions = items_at(pod, "status", "conditions");
  const auto found = std::ranges::find_if(conditions, [&](const Tree& each) { return part(each, "type") == type; });
  return found == conditions.end() ? part(pod, "") : *found;
}

std::int64_t count_in(const Setting& setting) {
  if (setting && (!setting.json().is_number_integer() || setting.json().get<std::int64_t>() < 0))
    setting.fail("must be a whole number that is not negative");
  return setting ? setting.json().get<std::int64_t>() : 0;
}

/// Sets or removes the replicas override in one cluster's entry of `spec.overrides`.
void override_replicas(Tree& entry, std::optional<std::int64_t> replicas) {
  auto patches = Tree::array();
  for (auto patch : items_at(entry, "clusterOverrides")) {
    if (part(patch, "path") == replicas_path) {
      if (!replicas) continue;
      patch["value"] = *std::exchange(replicas, std::nullopt);
      if (part(patch, "op") == "remove") patch.erase("op");
    }
    patches.push_back(std::move(patch));
  }
  if (replicas) patches.push_back({{"path", replicas_path}, {"value", *replicas}});
  entry["clusterOverrides"] = std::move(patches);
}

}  // namespace

Preference preference_in(const Tree& object) {
  const auto spec = Setting{object}["spec"];
  spec["targetKind"].choice<bool>({{"FederatedDeployment", true}, {"FederatedReplicaSet", true}});
  Preference preference{cat(namespace_in(object).empty() ? "default" : namespace_in(object), "/", name_in(object)),
                        spec["totalReplicas"].integer(0, 0), spec["rebalance"].flag(false),
                        spec["intersectWithClusterSelector"].flag(false)};
  const auto clusters = spec["clusters"];
  for (const auto& name : clusters.keys()) {
    const auto wish = clusters[name];
    preference.members[name] = {count_in(wish["weight"]), count_in(wish["minReplicas"]),
                                wish["maxReplicas"] ? std::optional{count_in(wish["maxReplicas"])} : std::nullopt};
  }
  return preference;
}

std::vector<std::string> contenders_for(const Preference& preference, const Tree& target, const Tree* space,
                                        std::span<const MemberState> members) {
  const auto selected = selected_by(target, members).value_or(std::set<std::string>{});
  const auto homes = (space ? placement_of(*space, members) : std::nullopt).value_or(std::set<std::string>{});
  std::vector<std::string> names;
  for (const auto& member : members) {
    if (member.is_ready && (!preference.intersects || (selected.contains(member.name) && homes.contains(member.name))))
      names.push_back(member.name);
  }
  return names;
}

std::optional<Selector> pods_to_count(const Tree& copy) {
  if (number_at(copy, "status", "readyReplicas").value_or(0) == number_at(copy, "spec", "replicas").value_or(0))
    return std::nullopt;
  return selector_in(part(copy, "spec", "selector"));
}

MemberReplicas observe_copy(std::string member, const Tree& copy, std::span<const Tree> pods, WallTime now) {
  const auto replicas = number_at(copy, "spec", "replicas").value_or(0);
  if (!pods_to_count(copy)) return {std::move(member), replicas};
  MemberReplicas seen{std::move(member)};
  std::int64_t unschedulable = 0;
  for (const auto& pod : pods) {
    const auto& scheduled = condition_of(pod, "PodScheduled");
    if (part(pod, "status", "phase") == "Running") {
      seen.current += part(condition_of(pod, "Ready"), "status") == "True" ? 1 : 0;
    } else if (part(scheduled, "status") == "False" && part(scheduled, "reason") == "Unschedulable") {
      unschedulable +=
          parse_time(text_at(scheduled, "lastTransitionTime")).value_or(now) < now - unschedulable_after ? 1 : 0;
    }
  }
  if (unschedulable > 0) seen.capacity = std::max<std::int64_t>(0, replicas - unschedulable);
  return seen;
}

std::optional<Tree> with_plan(const Tree& target, const ReplicaPlan& plan) {
  auto results = plan.replicas;
  for (const auto& [name, more] : plan.overflow) results[name] += more;
  auto planned = target;
  auto& spec = planned["spec"];

  std::multiset<std::string> placed;
  for (const auto& entry : items_at(spec, "placement", "clusters")) placed.insert(text_at(entry, "name"));
  if (!std::ranges::equal(placed, std::views::keys(results))) {
    auto& clusters = spec["placement"]["clusters"] = Tree::array();
    for (const auto& [name, count] : results) clusters.push_back({{"name", name}});
  }

  auto overrides = Tree::array();
  for (auto entry : items_at(spec, "overrides")) {
    const auto result = results.extract(text_at(entry, "clusterName"));
    override_replicas(entry, result ? std::optional{result.mapped()} : std::nullopt);
    if (!entry["clusterOverrides"].empty()) overrides.push_back(std::move(entry));
  }
  for (const auto& [name, count] : results)
    override_replicas(overrides.emplace_back(Tree{{"clusterName", name}}), count);
  spec["overrides"] = std::move(overrides);
  return planned == target ? std::nullopt : std::optional{std::move(planned)};
}

}  // namespace troupe
