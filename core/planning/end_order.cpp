#include "core/planning/end_order.hpp"

namespace troupe {
namespace {

constexpr auto time_of_end = [](const auto& placed) { return placed.end.at; };

}  // namespace

EndOrder::EndOrder(const Ledger& ledger, Workload holder, WallTime now, bool with_guesses) {
  for (NodeId row = 0; row < ledger.nodes().row_count(); ++row) {
    for (const auto* record : ledger.nodes().records_on(row)) {
      const Workload owner{*record};
      const auto& pod = *record->pod;
      if (owner == holder && !pod.terminating) continue;
      const auto end =
          ledger.has_run_times() || pod.terminating ? expected_end_of(ledger, *record, now) : ExpectedEnd{};
      if (overruns_at(*record) <= now && ledger.may_evict(*record)) {
        timed_.push_back({{now}, record, row});
      } else if (end.at != WallTime::max() && (with_guesses || !end.is_guess)) {
        timed_.push_back({end, record, row});
      } else if (owner.queue() && !pod.terminating && !pod.membership->runs_for_ever) {
        untimed_.push_back({{}, record, row});
      }
    }
  }
  std::ranges::make_heap(timed_, std::greater{}, time_of_end);
}

std::optional<VictimGroup> EndOrder::next_timed() {
  if (timed_.empty()) return std::nullopt;
  const auto at = timed_.front().end.at;
  VictimGroup group;
  for (; !timed_.empty() && timed_.front().end.at == at; timed_.pop_back()) {
    std::ranges::pop_heap(timed_, std::greater{}, time_of_end);
    group.pods.emplace_back(timed_.back().record, timed_.back().row);
    given_.push_back(timed_.back());
  }
  return group;
}

VictimGroups EndOrder::untimed() const {
  VictimGroups by_node;
  for (const auto& [end, record, row] : untimed_) {
    if (by_node.empty() || by_node.back().pods.front().second != row) by_node.emplace_back();
    by_node.back().pods.emplace_back(record, row);
  }
  std::ranges::stable_sort(by_node, {}, [](const VictimGroup& group) { return group.pods.size(); });
  return by_node;
}

}  // namespace troupe
