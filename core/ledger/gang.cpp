#include "core/ledger/gang.hpp"

#include "core/model/counting.hpp"

namespace troupe {

namespace {

/// Adds to `going` the widest parts below this one that cannot lose their victims, and returns how many members go.
std::int64_t lose_members(const Part& part, const absl::flat_hash_map<const Part*, std::int64_t>& victims,
                          std::vector<const Part*>& going) {
  const auto known = going.size();
  auto lost = victims.at(&part);
  auto complete_children = part.complete_children();
  for (const auto& [key, child] : part.children()) {
    if (!victims.contains(child.get())) continue;
    lost += lose_members(*child, victims, going);
    if (child->is_complete() && !going.empty() && going.back() == child.get()) --complete_children;
  }
  if (part.filled() - lost >= part.min() && complete_children >= part.min_children() && !part.set().is_evicted_whole)
    return lost;
  going.resize(known);
  return std::ssize(going.emplace_back(&part)->placed());
}

}  // namespace

std::vector<const PodRecord*> Gang::placed_in_order() const {
  std::vector records(placed.begin(), placed.end());
  std::ranges::sort(records, MemberOrder{}, [](const PodRecord* each) { return each->pod.get(); });
  return records;
}

void Gang::set_succeeded_gone(const FlatMap<std::int32_t>& by_role) {
  const auto count = [&](int change) {
    for (const auto& [role, pods] : succeeded_gone) {
      succeeded += change * pods;
      if (!role.empty()) add_count(roles_filled, role, change * pods);
    }
  };
  count(-1);
  succeeded_gone = by_role;
  count(+1);
}

std::int64_t Gang::filled() const {
  auto count = std::ssize(placed) + succeeded;
  for (const auto& [role, members_of_role] : excused) count += members_of_role;
  return count;
}

Shortfall Gang::flat_shortfall() const {
  Shortfall lacking{spec.root.min - filled()};
  for (const auto& [role, min] : spec.roles) {
    const auto of_role = roles_filled.find(role);
    lacking.roles[role] = min - excused.get(role) - (of_role == roles_filled.end() ? 0 : of_role->second);
  }
  return lacking;
}

Shortfall Gang::shortfall() const {
  auto lacking = flat_shortfall();
  lacking.root = parts_in_force();
  if (lacking.root && !is_met()) lacking.choose_parts(*lacking.root);
  return lacking;
}

Shortfall Gang::shortfall_of_members() const {
  auto lacking = shortfall();
  if (lacking.roles.empty() && !lacking.root) return {lacking.members - std::ssize(waiting)};
  for (const auto* pod : waiting) {
    if (lacking.allows(*pod)) lacking.count(*pod, +1);
  }
  return lacking;
}

bool Gang::is_met() const {
  return filled() >= spec.root.min && (spec.roles.empty() || flat_shortfall().size() == 0) &&
         (!parts_in_force() || parts->is_complete());
}

Members Gang::next_members(const Pod* after) const {
  if (!parts_in_force()) {
    const auto next = after ? waiting.upper_bound(after) : waiting.begin();
    return next == waiting.end() ? Members{} : Members{*next};
  }
  const auto pods = parts->waiting();
  const auto passed = std::ranges::find_if(pods, [&](const Pod* pod) { return after && pod->uid == after->uid; });
  const auto next = passed == pods.end() ? pods.begin() : std::next(passed);
  if (next == pods.end()) return {};
  const auto* part = parts->part_of(**next).widest_incomplete();
  const auto of_part = part ? part->waiting() : std::vector{*next};
  return {of_part.begin(), of_part.end()};
}

std::optional<std::vector<const Part*>> Gang::parts_going_with(std::span<const PodRecord* const> victims) const {
  if (spec.root.is_evicted_whole) return std::nullopt;
  std::vector<const Part*> going;
  if (parts_in_force()) {
    absl::flat_hash_map<const Part*, std::int64_t> own_victims;
    for (const auto* victim : victims) {
      const auto* part = &parts->part_of(*victim->pod);
      for (++own_victims[part]; part; part = part->parent()) own_victims.try_emplace(part);
    }
    lose_members(*parts, own_victims, going);
    if (!going.empty() && going.back() == parts.get()) return std::nullopt;
  }
  auto lacking = flat_shortfall();
  for (const auto* part : going) {
    for (const auto* member : part->placed()) lacking.count(*member->pod, -1);
  }
  for (const auto* victim : victims) {
    const auto has_it = [&](const Part* part) { return parts->part_of(*victim->pod).is_within(*part); };
    if (std::ranges::none_of(going, has_it)) lacking.count(*victim->pod, -1);
  }
  return lacking.size() == 0 ? std::optional{std::move(going)} : std::nullopt;
}

bool Gang::has_minimum_for(const Pod& member) const {
  return is_met() && (!parts_in_force() || !parts->part_of(member).widest_incomplete());
}

GangPhase Gang::phase() const {
  if (!placed.empty()) return is_met() ? GangPhase::running : GangPhase::unknown;
  if (waiting.empty() && (completed || succeeded + failed >= spec.root.min)) return GangPhase::completed;
  return admitted ? GangPhase::inqueue : GangPhase::pending;
}

Resources Gang::still_needed() const {
  Resources needed;
  if (placed.empty() || succeeded > 0) return needed;
  for (ResourceId id = 0; id < min_resources.size(); ++id) {
    if (const auto gap = min_resources[id] - placed_resources[id] - nominated_resources[id]; gap > 0)
      needed.at(id) = gap;
  }
  return needed.size() == 0 || is_met() ? needed : Resources{};
}

}  // namespace troupe
