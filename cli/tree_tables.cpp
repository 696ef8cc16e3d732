#include "cli/tree_tables.hpp"

#include <ranges>

#include "core/ledger/ledger.hpp"
#include "core/planning/gang_topology.hpp"
#include "core/status/queue_reporter.hpp"
#include "core/status/quota_reports.hpp"

namespace troupe {
namespace {

std::string amounts_cell(Amounts amounts) {
  amounts[resource::pods] = 0;
  return amounts_text(amounts, "=", "-");
}

/// Shows a limit of zero, but omits one that means unlimited.
std::string limits_cell(const Amounts& limits) {
  std::vector<std::string> entries;
  for (const auto& [name, amount] : limits)
    entries.push_back(cat(name, "=", amount >= max_amount / 2000 ? "any" : amount_text(name, amount)));
  return entries.empty() ? "-" : join(entries, ",");
}

Cells quota_row(const QuotaUsage& usage, const QuotaNode& quota, std::size_t depth) {
  const auto figures = figures_of(usage, quota);
  const auto figure = [&](Figure which) { return amounts_cell(figures.at(static_cast<std::size_t>(which))); };
  const auto note = depth == 0 && !quota.tree.empty() ? cat(" (tree ", quota.tree, ")") : "";
  return {cat(std::string(2 * depth, ' '), quota.name, quota.attached ? note : " (detached)"),
          amounts_cell(quota.object->spec.min),
          limits_cell(quota.object->spec.max),
          figure(Figure::runtime),
          figure(Figure::request),
          figure(Figure::used)};
}

/// A queue's own PodGroups of either kind, and its lone pods.
struct GangCounts {
  std::size_t waiting = 0;
  std::size_t running = 0;
};

Cells queue_row(const QueueTree& tree, const QueueNode& queue, const GangCounts& gangs) {
  const auto report = report_on(tree, queue);

  auto state = name_of(queue.object->state == QueueState::unset ? QueueState::open : queue.object->state);
  if (!queue.exists() && queue.parent && queue.name != default_queue) state = "not found";
  const auto share = queue.ratio();
  return {std::string(2 * queue.depth, ' ') + queue.name,
          std::string{state},
          cat(queue.object->spec.weight),
          cat(gangs.waiting),
          cat(gangs.running),
          share.denominator == 0 ? "over" : cat(saturated(Int128{share.numerator} * 100 / share.denominator), "%"),
          amounts_cell(report.used),
          amounts_cell(report.fair),
          limits_cell(queue.object->spec.capability)};
}

}  // namespace

void fill(Ledger& ledger, const ObjectCache& cache, WallTime date) {
  Changes changes;
  ledger.apply(cache.access, changes);
  ledger.apply(Date{date}, changes);
  // Pods go last, so that none is counted twice.
  for (const auto& info : kind_infos) {
    if (info.kind == Kind::pod) continue;
    for (auto& object : cache.list(info.kind)) ledger.apply(ObjectChange{std::move(object)}, changes);
  }
  for (auto& pod : cache.list(Kind::pod)) ledger.apply(ObjectChange{std::move(pod)}, changes);
}

std::vector<Cells> quota_table(const Ledger& ledger) {
  std::vector<Cells> rows{{"QUOTA", "MIN", "MAX", "RUNTIME", "REQUEST", "USED"}};
  const auto& usage = ledger.quotas();
  if (!usage.tree()) return rows;
  std::vector<std::pair<const QuotaNode*, std::size_t>> left;
  const auto push = [&](std::vector<const QuotaNode*> quotas, std::size_t depth) {
    std::ranges::sort(quotas, std::greater{}, &QuotaNode::name);
    for (const auto* quota : quotas) left.emplace_back(quota, depth);
  };
  for (push(usage.tree()->uppermost(), 0); !left.empty();) {
    const auto [quota, depth] = left.back();
    left.pop_back();
    rows.push_back(quota_row(usage, *quota, depth));
    push({quota->children.begin(), quota->children.end()}, depth + 1);
  }
  return rows;
}

std::vector<Cells> queue_table(const Ledger& ledger) {
  std::vector<Cells> rows{{"QUEUE", "STATE", "WEIGHT", "WAITING", "RUNNING", "SHARE", "USED", "FAIR", "CAPABILITY"}};
  auto& tree = ledger.queues().tree();
  if (std::ranges::none_of(tree.nodes(), [](const auto& each) { return each.second.exists(); })) return rows;
  tree.update_shares();
  std::map<const QueueNode*, GangCounts> counts;
  ledger.for_each_workload([&](Workload each) {
    if (each.gang() ? each.gang()->phase() == GangPhase::completed : !each.has_placed() && each.pending_count() == 0)
      return;
    ++(each.has_placed() ? counts[each.queue()].running : counts[each.queue()].waiting);
  });
  for (std::vector left{&tree.root()}; !left.empty();) {
    const auto* queue = left.back();
    left.pop_back();
    rows.push_back(queue_row(tree, *queue, counts[queue]));
    std::ranges::copy(std::views::reverse(queue->children), std::back_inserter(left));
  }
  return rows;
}

std::vector<const Gang*> gangs_by_age(const Ledger& ledger) {
  std::vector<const Gang*> gangs;
  for (const auto& [key, gang] : ledger.queues().gangs()) {
    if (gang.defined) gangs.push_back(&gang);
  }
  std::ranges::sort(gangs, {}, [](const Gang* gang) { return std::tie(gang->created, gang->key); });
  return gangs;
}

std::vector<Cells> gang_table(const Ledger& ledger) {
  std::vector<Cells> rows{{"NAMESPACE", "POD GROUP", "QUEUE", "MINIMUM", "PHASE", "SPAN"}};
  for (const auto* gang : gangs_by_age(ledger)) {
    const auto* group = ledger.store().find_group({gang->dialect, gang->ns, gang->name});
    const auto phase =
        group && !group->status.phase.empty() ? group->status.phase : std::string{name_of(gang->phase())};
    rows.push_back(
        {gang->ns, gang->name, gang->queue->name, cat(gang->spec.root.min), phase, span_text(span_of(ledger, *gang))});
  }
  const bool has_spans =
      std::ranges::any_of(rows | std::views::drop(1), [](const Cells& row) { return !row.back().empty(); });
  for (auto& row : rows) {
    if (!has_spans || row.back().empty()) row.pop_back();
  }
  return rows;
}

}  // namespace troupe
