#include "core/ledger/shortfall.hpp"

namespace troupe {

bool Shortfall::add_part(const Part& part, std::span<const Part* const> skipped) {
  const auto needed = std::min<std::int64_t>(part.min_children(), std::ssize(part.children()));
  const std::int64_t size_of_absent = part.set().split_by ? part.set().children.front().min : 1;
  parts[&part] = {part.min() - part.filled(), (part.min_children() - needed) * size_of_absent};
  std::vector<std::pair<std::tuple<bool, bool, bool, bool>, const Part*>> children;
  for (const auto& [key, child] : part.children()) {
    const bool is_skipped = std::ranges::count(skipped, child.get()) > 0;
    children.emplace_back(std::tuple{is_skipped, !child->is_complete(), !child->can_complete(), child->filled() == 0},
                          child.get());
  }
  std::ranges::stable_sort(children, {}, &decltype(children)::value_type::first);
  return std::ranges::all_of(std::span{children}.first(needed), [&](const auto& each) {
    return !std::get<0>(each.first) && (each.second->is_complete() || add_part(*each.second, skipped));
  });
}

bool Shortfall::choose_parts(const Part& top, std::span<const Part* const> skipped) {
  if (!add_part(top, skipped)) return false;
  // What would still lack with every allowed member placed.
  auto left = *this;
  const auto count_allowed = [&](const std::vector<const Pod*>& pods) {
    for (const auto* pod : pods) {
      if (allows(*pod)) left.count(*pod, +1);
    }
  };
  count_allowed(top.waiting());
  const auto is_wanted = [&](const Pod* pod) {
    return left.members > 0 || left.roles.get(pod->membership->role) > 0 || left.has_part_that_wants(*pod);
  };
  for (const bool must_have_begun : {true, false}) {
    top.for_each_part([&](const Part& part) {
      if (part.is_complete() || parts.contains(&part) || (must_have_begun && part.filled() == 0) ||
          !(part.parent()->is_complete() || parts.contains(part.parent())) || std::ranges::count(skipped, &part) > 0)
        return;
      const auto pods = part.waiting();
      if (std::ranges::none_of(pods, is_wanted) || !part.can_complete()) return;
      add_part(part, {});
      left.add_part(part, {});
      count_allowed(pods);
    });
  }
  return skipped.empty() || left.size() == 0;
}

bool Shortfall::allows(const Pod& pod) const {
  for (const auto* part = root ? &root->part_of(pod) : nullptr; part && part->parent(); part = part->parent()) {
    if (!part->is_complete() && !parts.contains(part)) return false;
  }
  return true;
}

int Shortfall::passes() const {
  int depth = 0;
  for (const auto& [part, lacking] : parts) depth = std::max(depth, part->depth());
  return depth + 2;
}

/// Passes count down to 0.
bool Shortfall::wants(const Pod& pod, int pass) const {
  if (pass < 2) return (pass == 0 ? members > 0 : roles.get(pod.membership->role) > 0) && allows(pod);
  const auto* part = &root->part_of(pod);
  while (part->depth() > pass - 1) part = part->parent();
  const auto chosen = part->depth() == pass - 1 ? parts.find(part) : parts.end();
  return chosen != parts.end() && chosen->second.members > 0 && allows(pod);
}

bool Shortfall::has_part_that_wants(const Pod& pod) const {
  for (const auto* part = root ? &root->part_of(pod) : nullptr; part; part = part->parent()) {
    if (const auto chosen = parts.find(part); chosen != parts.end() && chosen->second.members > 0) return true;
  }
  return false;
}

std::int64_t Shortfall::size_of(const Part& part) const {
  std::int64_t of_children = 0;
  for (const auto& [key, child] : part.children()) of_children += size_of(*child);
  const auto chosen = parts.find(&part);
  return chosen == parts.end() ? of_children : std::max(chosen->second.members, of_children + chosen->second.absent);
}

std::int64_t Shortfall::size() const {
  std::int64_t of_roles = 0;
  for (const auto& [role, lacking] : roles) of_roles += std::max(0, lacking);
  return std::max({members, of_roles, parts.empty() ? 0 : size_of(*root)});
}

void Shortfall::count(const Pod& pod, int change) {
  members -= change;
  if (roles.contains(pod.membership->role)) roles[pod.membership->role] -= change;
  for (const auto* part = parts.empty() ? nullptr : &root->part_of(pod); part; part = part->parent()) {
    if (const auto chosen = parts.find(part); chosen != parts.end()) chosen->second.members -= change;
  }
}

std::vector<std::pair<std::string, std::int64_t>> Shortfall::details() const {
  std::vector<std::pair<std::string, std::int64_t>> lacks;
  for (const auto& [role, lacking] : roles) {
    if (lacking > 0) lacks.emplace_back(role, lacking);
  }
  if (parts.empty()) return lacks;
  root->for_each_part([&](const Part& part) {
    const auto has_lack = [&](const auto& child) { return size_of(*child.second) > 0; };
    if (part.parent() && size_of(part) > 0 && std::ranges::none_of(part.children(), has_lack))
      lacks.emplace_back(part.name(), size_of(part));
  });
  return lacks;
}

}  // namespace troupe
