#include "core/ledger/gang.hpp"

namespace troupe {

std::int64_t Shortfall::size() const {
  std::int64_t of_roles = 0;
  for (const auto& [role, lacking] : roles) of_roles += std::max(0, lacking);
  return std::max(members, of_roles);
}

void Shortfall::count(const Pod& pod, int change) {
  members -= change;
  if (roles.contains(pod.membership->role)) roles[pod.membership->role] -= change;
}

std::vector<const PodRecord*> Gang::placed_in_order() const {
  std::vector records(placed.begin(), placed.end());
  std::ranges::sort(records, MemberOrder{}, [](const PodRecord* each) { return each->pod.get(); });
  return records;
}

Shortfall Gang::shortfall() const {
  Shortfall lacking{spec.root.min - std::ssize(placed) - succeeded};
  for (const auto& role : spec.root.children) {
    const auto filled = roles_filled.find(role.name);
    lacking.roles[role.name] = role.min - (filled == roles_filled.end() ? 0 : filled->second);
  }
  return lacking;
}

Shortfall Gang::shortfall_of_members() const {
  auto lacking = shortfall();
  if (lacking.roles.empty()) return {lacking.members - std::ssize(waiting)};
  for (const auto* pod : waiting) lacking.count(*pod, +1);
  return lacking;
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
