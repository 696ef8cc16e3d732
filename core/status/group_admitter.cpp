#include "core/status/group_admitter.hpp"

#include "core/planning/room_count.hpp"

namespace troupe {
namespace {

std::vector<const Gang*> in_order(std::vector<const Gang*> gangs) {
  std::ranges::sort(gangs, {}, [](const Gang* gang) {
    return std::tuple<std::int64_t, WallTime, std::string_view, std::string_view>{-std::int64_t{gang->priority()},
                                                                                  gang->created, gang->ns, gang->name};
  });
  return gangs;
}

}  // namespace

void GroupAdmitter::note(const Changes& changes) {
  is_stale_ |= (changes.kinds & (change::of_nodes | change::node_removed | change::queues)) != 0;
}

void GroupAdmitter::review(std::span<const Gang* const> changed, const IsOurs& is_ours, const Append& append) {
  const auto& tree = ledger_.queues().tree();
  const bool has_new_total = std::exchange(total_, tree.total()) != tree.total();
  if (std::exchange(is_stale_, false)) admitted_.clear();
  absl::flat_hash_map<const QueueNode*, std::vector<const Gang*>> new_applicants;
  for (const auto* gang : changed) {
    if (gang->queue->applicants.contains(gang)) new_applicants[gang->queue].push_back(gang);
    if (gang->queue->unstarted.contains(gang) && admitted_.contains(gang->queue->name)) judge_fit(*gang, append);
  }
  for (const auto& [name, queue] : tree.nodes()) {
    if (queue.applicants.empty()) continue;
    const auto [before, is_new] = admitted_.try_emplace(name);
    if (is_new) {
      for (const auto* gang : in_order({queue.unstarted.begin(), queue.unstarted.end()})) judge_fit(*gang, append);
    }
    const bool has_changed = is_new || has_new_total || before->second != queue.admitted;
    admit(has_changed ? std::vector(queue.applicants.begin(), queue.applicants.end()) : new_applicants[&queue], is_ours,
          append);
    before->second = queue.admitted;
  }
}

void GroupAdmitter::admit(std::vector<const Gang*> applicants, const IsOurs& is_ours, const Append& append) {
  const auto& usage = ledger_.queues();
  // Admitting one never helps another, so only those that pass now need sorting.
  std::erase_if(applicants, [&](const Gang* gang) {
    return usage.check_admission(*gang) || !is_ours(*gang) || usage.obstacle(Workload{*gang});
  });
  for (const auto* gang : in_order(std::move(applicants))) {
    if (usage.check_admission(*gang)) continue;
    append(Enqueued{gang->key});
    if (!gang->spec.min_resources.empty()) judge_fit(*gang, append);
  }
}

/// Without enough pods to go by, it is judged by its `minResources` alone.
void GroupAdmitter::judge_fit(const Gang& gang, const Append& append) const {
  const auto& allocatable = ledger_.queues().tree().allocatable();
  auto needed = gang.min_resources;
  needed.lower_to(allocatable);
  const Workload workload{gang};
  const bool has_pods = !gang.waiting.empty() && gang.shortfall_of_members().size() == 0;
  const bool is_unfit = needed != gang.min_resources ||
                        (has_pods && check_room(ledger_, profiles_, {workload, workload.pending()}, Occupancy::empty));
  if (is_unfit != gang.is_unfit) append(Unfit{gang.key, is_unfit});
}

}  // namespace troupe
