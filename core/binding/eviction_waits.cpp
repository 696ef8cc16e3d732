#include "core/binding/eviction_waits.hpp"

#include <algorithm>

namespace troupe {

void EvictionWaits::expect(const std::string& victim) {
  const auto* record = ledger_.find_pod(victim);
  // Its queue may get a capability only later.
  if (record && record->is_queued() && !record->pod->terminating) victims_.try_emplace(victim);
}

bool EvictionWaits::holds(const Binding& binding) {
  auto awaited = awaited_by(binding.pod->uid);
  if (awaited.empty()) return false;
  held_.push_back({binding, std::move(awaited)});
  return true;
}

void EvictionWaits::note_pre_bind(const std::string& uid) {
  for (const auto& victim : awaited_by(uid)) victims_[victim].insert(uid);
}

EvictionWaits::Dependents EvictionWaits::give_up(const std::string& victim) {
  const auto found = victims_.find(victim);
  if (found == victims_.end()) return {};
  auto in_pre_bind = std::move(found->second);
  return {end(victim, true), std::move(in_pre_bind)};
}

std::set<std::string> EvictionWaits::awaited_by(const std::string& uid) const {
  std::set<std::string> awaited;
  const auto own = victims_.empty() ? std::vector<std::string>{} : capped_queues_of(uid);
  if (own.empty()) return awaited;
  for (const auto& [victim, in_pre_bind] : victims_) {
    const auto queues = capped_queues_of(victim);
    if (std::ranges::find_first_of(queues, own) != queues.end()) awaited.insert(victim);
  }
  return awaited;
}

std::vector<std::string> EvictionWaits::capped_queues_of(const std::string& uid) const {
  std::vector<std::string> names;
  const auto* record = ledger_.find_pod(uid);
  if (!record) return names;
  ledger_.queues().tree();
  for (const auto* queue = Workload{*record}.queue(); queue; queue = queue->parent) {
    if (!queue->object->spec.capability.empty()) names.push_back(queue->name);
  }
  return names;
}

std::vector<Binding> EvictionWaits::end(const std::string& victim, bool failed) {
  std::vector<Binding> ended;
  if (victims_.erase(victim) == 0) return ended;
  std::vector<Held> kept;
  for (auto& each : held_) {
    if (each.victims.erase(victim) > 0 && (failed || each.victims.empty())) {
      ended.push_back(std::move(each.binding));
    } else {
      kept.push_back(std::move(each));
    }
  }
  held_ = std::move(kept);
  return ended;
}

}  // namespace troupe
