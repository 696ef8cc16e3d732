#include "core/placement/charge_limits.hpp"

#include "core/placement/quota_admission.hpp"

namespace troupe {

ChargeLimits::ChargeLimits(const CycleState& state) : state_{state} {
  const auto* record = state.pod.demand->charges ? state.ledger.find_pod(state.pod.uid) : nullptr;
  if (!record) return;
  queue_ = Workload{*record}.queue();
  quota_ = state.ledger.quotas().home_of(state.pod);
  if (quota_ && !quota_->attached) quota_ = nullptr;
  // The planner checks the Queue after the nodes, at the real charge. A quota is checked only before them.
  if (queue_ && !judge(state.pod.demand->least()).empty()) queue_ = nullptr;
  can_choose_ = (queue_ || quota_) && refusal_of(state.pod.demand->least()).empty();
}

const std::string& ChargeLimits::refusal_of(const Amounts& charge) const {
  const auto [entry, is_new] = refusals_.try_emplace(charge);
  if (is_new) entry->second = judge(charge);
  return entry->second;
}

std::string ChargeLimits::judge(const Amounts& charge) const {
  const auto& ledger = state_.ledger;
  const auto& tree = ledger.queues().tree();
  const auto names_in = [&](const OverLimit& over) {
    const auto excess = tree.names().amounts_of(over.excess);
    return join(std::views::keys(excess), ", ");
  };
  if (queue_) {
    auto rise = tree.names().of_one_pod(charge);
    if (!ledger.nomination_of(state_.pod.uid).empty()) rise.add(tree.names().resources_of(state_.pod), -1);
    if (const auto over = tree.check(*queue_, rise, QueueTree::Basis::usage, state_.yields))
      return cat("queue ", queue_->name, " resource quota insufficient: ", names_in(*over));
  }
  if (!quota_) return {};
  auto charged = state_.pod;
  charged.demand = Demand{.requests = charge, .overhead = state_.pod.demand->overhead};
  ledger.quotas().count_as_request(state_.pod, charge, +1);
  const auto over = check_quota({charged, ledger, nullptr, state_.yields}, *quota_);
  ledger.quotas().count_as_request(state_.pod, charge, -1);
  return over ? cat("Insufficient quotas, quotaName: ", over->owner, ", exceedDimensions: [", names_in(*over), "]")
              : "";
}

}  // namespace troupe
