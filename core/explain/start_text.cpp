#include "core/explain/start_text.hpp"

#include "core/model/pod_life.hpp"
#include "core/placement/quota_admission.hpp"
#include "core/planning/room_count.hpp"

namespace troupe {
namespace {

bool is_below(const QueueNode* queue, const std::string& ancestor) {
  while (queue && queue->name != ancestor) queue = queue->parent;
  return queue != nullptr;
}

/// The workloads with no expected end that hold a resource that the pod requests: under the capability or in the quota
/// that holds it back, or else on nodes that suit it.
std::map<std::string, bool> endless_in_the_way(const Ledger& ledger, const Profile& profile, const PodRecord& record,
                                               WallTime now) {
  const CycleState state{*record.pod, ledger, nullptr, Yields::to_nominees};
  const auto shares_a_resource = [&](const Pod& other) {
    return std::ranges::any_of(record.pod->demand->requests,
                               [&](const auto& request) { return other.demand->requests.contains(request.first); });
  };
  const Workload own{record};
  const auto request = Request::of(ledger, own, own.is_met() ? Members{record.pod.get()} : own.pending());
  const auto over = own.queue() ? ledger.queues().tree().check(*own.queue(), request.unnominated) : std::nullopt;
  const auto capped_by = over ? over->owner : "";
  const auto* quota = ledger.quotas().home_of(*record.pod);
  if (quota && !check_quota(state, *quota, false)) quota = nullptr;
  // By name, whether it is meant to run for ever.
  std::map<std::string, bool> found;
  ledger.nodes().all().for_each([&](NodeId node) {
    std::optional<bool> suits;
    for (const auto* other : ledger.nodes().records_on(node)) {
      const auto& pod = *other->pod;
      if (belongs_to_its_node(pod) || Workload{*other} == own || !shares_a_resource(pod) ||
          expected_end_of(ledger, *other, now).at != WallTime::max())
        continue;
      if ((!capped_by.empty() && !is_below(Workload{*other}.queue(), capped_by)) ||
          (quota && ledger.quotas().home_of(pod) != quota))
        continue;
      if (!suits)
        suits =
            quota || !capped_by.empty() || room_for(profile, state, ledger.nodes().only(node), Occupancy::empty, 1) > 0;
      if (*suits) found.try_emplace(Workload{*other}.full_name(), pod.membership->runs_for_ever);
    }
  });
  return found;
}

}  // namespace

std::string start_text(const StartEstimate& estimate, WallTime now) {
  return cat(
      estimate.at <= now + 1s ? "expected now" : "expected in about " + duration_text(in_seconds(estimate.at - now)),
      estimate.after->empty() ? "" : cat(", when ", *estimate.after, " ends"));
}

std::string no_start_text(const Ledger& ledger, const Profile& profile, const PodRecord& record,
                          const Forecast& forecast, WallTime now) {
  if (forecast.is_cut_short()) return "no expected start: it is further back in line than troupe looks ahead";
  const auto endless = endless_in_the_way(ledger, profile, record, now);
  if (endless.empty()) return "no expected start: the pods whose ends are known do not make room for it";
  auto first = std::ranges::find(endless, false, [](const auto& each) { return each.second; });
  if (first == endless.end()) first = endless.begin();
  return cat(
      "no expected start: it waits for ", first->first,
      first->second ? ", which is meant to run for ever" : ", which has no time limit and no history",
      endless.size() > 1 ? cat(", or for ", counted(endless.size() - 1, "other workload"), " with no known end") : "");
}

}  // namespace troupe
