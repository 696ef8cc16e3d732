#include "core/status/use_meter.hpp"

namespace troupe {

void UseMeter::note(const LogEntry& entry, const Changes& changes) {
  for (const auto& uid : changes.recharged) note(uid);
  const auto* change = std::get_if<ObjectChange>(&entry);
  if (const auto* pod = change ? as<Pod>(change->object) : nullptr) {
    if (!pod->node.empty()) note(pod->uid);
    return;
  }
  if (!change && !std::holds_alternative<ClusterAccess>(entry)) return;
  // Their queue may have changed.
  for (const auto& uid : changes.regrouped) note(uid);
  for (const auto& key : changes.workloads) {
    const auto* gang = ledger_.queues().find(key);
    if (gang) std::ranges::for_each(gang->placed, [&](const PodRecord* member) { note(member->pod->uid); });
  }
}

void UseMeter::note(const std::string& uid) {
  const auto* record = ledger_.find_pod(uid);
  const auto* queue = record && record->row && !record->assumed() ? Workload{*record}.queue() : nullptr;
  if (const auto before = pods_.extract(uid)) count(before.mapped(), -1);
  if (!queue) return;
  auto& account = *accounts_.try_emplace({queue->name, record->pod->ns}).first;
  count(pods_[uid] = {&account, record->pod->demand, record->charge}, +1);
}

void UseMeter::count(const Counted& counted, int sign) {
  auto& sum = counted.account->second;
  sum.add(ledger_.queues().names().resources_of(counted.charge ? *counted.charge : counted.demand->requests), sign);
  sum.at(pod_slots) += sign;
  changed_.insert(counted.account);
}

void UseMeter::report(ResourceSeconds& seconds, WallTime now) {
  for (const auto* account : std::exchange(changed_, {})) {
    ResourceSeconds::Use use;
    for (const auto& [name, amount] : ledger_.queues().names().amounts_of(account->second))
      use[name] = in_units(name, static_cast<double>(amount));
    seconds.set(account->first, std::move(use), now);
    if (account->second[pod_slots] == 0) accounts_.erase(accounts_.find(account->first));
  }
}

}  // namespace troupe
