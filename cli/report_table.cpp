#include <ostream>

#include "cli/report.hpp"
#include "cli/table.hpp"
#include "cli/tree_tables.hpp"
#include "core/explain/start_text.hpp"
#include "core/placement/plugins/registry.hpp"

namespace troupe {
namespace {

constexpr std::size_t nodes_shown = 5;

void print_best_nodes(const Explanation& explanation, std::ostream& out) {
  std::vector<const NodeVerdict*> feasible;
  for (const auto& verdict : explanation.nodes) {
    if (verdict.feasible()) feasible.push_back(&verdict);
  }
  if (feasible.empty()) return;
  std::ranges::stable_sort(feasible, std::greater{}, &NodeVerdict::total);
  std::vector<Cells> rows{{"NODE", "TOTAL"}};
  for (const auto id : explanation.scorers) rows.front().emplace_back(plugin_info(id).name);
  for (const auto* verdict : std::span{feasible}.first(std::min(nodes_shown, feasible.size()))) {
    auto& row = rows.emplace_back(Cells{verdict->node, cat(verdict->total())});
    for (const auto score : verdict->scores) row.push_back(cat(score));
  }
  print_aligned(std::move(rows), "  ", out);
  if (feasible.size() > nodes_shown) out << "  and " << feasible.size() - nodes_shown << " more that fit\n";
}

void print_refusals(const Explanation& explanation, std::ostream& out) {
  std::map<std::string, std::vector<std::string_view>> by_reason;
  for (const auto& verdict : explanation.nodes) {
    if (!verdict.feasible())
      by_reason[cat(plugin_info(verdict.refusal->plugin).name, ": ", join(verdict.refusal->reasons, ", "))].push_back(
          verdict.node);
  }
  for (const auto& [reason, nodes] : by_reason) {
    const auto shown = std::span{nodes}.first(std::min(nodes_shown, nodes.size()));
    const auto more = nodes.size() > shown.size() ? cat(" and ", nodes.size() - shown.size(), " more") : "";
    out << "  " << printable(cat("not ", join(shown, ", "), more, " (", reason, ")")) << '\n';
  }
}

}  // namespace

void print_table(const Report& report, std::ostream& out) {
  std::vector<Cells> bound{{"NAMESPACE", "POD", "NODE"}};
  std::vector<Cells> pending{{"NAMESPACE", "POD", "WHY IT WAITS"}};
  const bool has_starts = std::ranges::any_of(report.pods, [](const Report::Row& row) { return row.start != nullptr; });
  if (has_starts) pending.front().insert(pending.front().begin() + 2, "START");
  for (const auto& [pod, message, explanation, start, claims] : report.pods) {
    auto& row = (pod->node.empty() ? pending : bound).emplace_back(Cells{pod->ns, pod->name});
    if (pod->node.empty() && has_starts) row.push_back(start ? start_text(*start, report.now) : "unknown");
    row.push_back(pod->node.empty() ? message : pod->node);
  }
  std::vector<Cells> evicted{{"NAMESPACE", "EVICTED POD", "NODE", "TO MAKE ROOM FOR"}};
  for (const auto& each : report.evicted)
    evicted.push_back({each.victim->ns, each.victim->name, each.node, each.cause()});
  auto gangs = gang_table(*report.ledger);
  auto queues = queue_table(*report.ledger);
  auto quotas = quota_table(*report.ledger);
  for (auto* rows : {&bound, &evicted, &pending, &gangs, &queues, &quotas}) {
    if (rows->size() == 1) continue;
    print_aligned(std::move(*rows), "", out);
    out << '\n';
  }
  for (const auto& row : report.pods) {
    if (!row.explanation) continue;
    out << printable(row.pod->full_name()) << ":\n";
    print_best_nodes(*row.explanation, out);
    print_refusals(*row.explanation, out);
    out << '\n';
  }
  out << report.bound << " bound, " << report.pending() << " pending"
      << (report.evicted.empty() ? "" : cat(", ", report.evicted.size(), " evicted")) << '\n';
}

}  // namespace troupe
