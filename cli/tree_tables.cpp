#include "cli/tree_tables.hpp"

#include <ranges>

#include <nlohmann/json.hpp>

#include "adapters/codec/quota_codec.hpp"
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

std::string_view queue_state_text(const QueueNode& queue) {
  if (!queue.exists() && queue.parent && queue.name != default_queue) return "not found";
  return name_of(queue.object->state == QueueState::unset ? QueueState::open : queue.object->state);
}

Cells queue_row(const QueueTree& tree, const QueueNode& queue, const GangCounts& gangs) {
  const auto report = report_on(tree, queue);
  const auto share = queue.ratio();
  return {std::string(2 * queue.depth, ' ') + queue.name,
          std::string{queue_state_text(queue)},
          cat(queue.object->spec.weight),
          cat(gangs.waiting),
          cat(gangs.running),
          share.denominator == 0 ? "over" : cat(saturated(Int128{share.numerator} * 100 / share.denominator), "%"),
          amounts_cell(report.used),
          amounts_cell(report.fair),
          limits_cell(queue.object->spec.capability)};
}

/// Each with its depth.
std::vector<std::pair<const QuotaNode*, std::size_t>> quotas_depth_first(const Ledger& ledger) {
  std::vector<std::pair<const QuotaNode*, std::size_t>> all;
  if (!ledger.quotas().tree()) return all;
  std::vector<std::pair<const QuotaNode*, std::size_t>> left;
  const auto push = [&](std::vector<const QuotaNode*> quotas, std::size_t depth) {
    std::ranges::sort(quotas, std::greater{}, &QuotaNode::name);
    for (const auto* quota : quotas) left.emplace_back(quota, depth);
  };
  for (push(ledger.quotas().tree()->uppermost(), 0); !left.empty();) {
    const auto [quota, depth] = all.emplace_back(left.back());
    left.pop_back();
    push({quota->children.begin(), quota->children.end()}, depth + 1);
  }
  return all;
}

/// It brings their shares up to date. Empty if there is no Queue.
std::vector<std::pair<const QueueNode*, GangCounts>> queues_depth_first(const Ledger& ledger) {
  std::vector<std::pair<const QueueNode*, GangCounts>> all;
  auto& tree = ledger.queues().tree();
  if (std::ranges::none_of(tree.nodes(), [](const auto& each) { return each.second.exists(); })) return all;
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
    all.emplace_back(queue, counts[queue]);
    std::ranges::copy(std::views::reverse(queue->children), std::back_inserter(left));
  }
  return all;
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
  for (const auto& [quota, depth] : quotas_depth_first(ledger))
    rows.push_back(quota_row(ledger.quotas(), *quota, depth));
  return rows;
}

nlohmann::ordered_json quota_items(const Ledger& ledger) {
  auto items = nlohmann::ordered_json::array();
  for (const auto& [quota, depth] : quotas_depth_first(ledger)) {
    const auto figures = figures_of(ledger.quotas(), *quota);
    const auto figure = [&](Figure which) { return encode_amounts(figures.at(static_cast<std::size_t>(which))); };
    items.push_back({{"name", quota->name},
                     {"namespace", quota->object->ns},
                     {"parent", quota->parent_name()},
                     {"tree", quota->tree},
                     {"attached", quota->attached},
                     {"min", encode_amounts(quota->object->spec.min)},
                     {"max", encode_amounts(quota->object->spec.max)},
                     {"runtime", figure(Figure::runtime)},
                     {"request", figure(Figure::request)},
                     {"used", figure(Figure::used)}});
  }
  return items;
}

std::vector<Cells> queue_table(const Ledger& ledger) {
  std::vector<Cells> rows{{"QUEUE", "STATE", "WEIGHT", "WAITING", "RUNNING", "SHARE", "USED", "FAIR", "CAPABILITY"}};
  for (const auto& [queue, gangs] : queues_depth_first(ledger))
    rows.push_back(queue_row(ledger.queues().tree(), *queue, gangs));
  return rows;
}

nlohmann::ordered_json queue_items(const Ledger& ledger) {
  auto items = nlohmann::ordered_json::array();
  for (const auto& [queue, gangs] : queues_depth_first(ledger)) {
    const auto report = report_on(ledger.queues().tree(), *queue);
    items.push_back({{"name", queue->name},
                     {"parent", report.parent},
                     {"state", queue_state_text(*queue)},
                     {"weight", queue->object->spec.weight},
                     {"waiting", gangs.waiting},
                     {"running", gangs.running},
                     {"share", report.share},
                     {"used", encode_amounts(report.used)},
                     {"fair", encode_amounts(report.fair)},
                     {"capability", encode_amounts(queue->object->spec.capability)}});
  }
  return items;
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
