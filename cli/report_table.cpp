#include <ostream>

#include "cli/report.hpp"

namespace troupe {
namespace {

constexpr std::size_t nodes_shown = 5;

using Cells = std::vector<std::string>;

void print_aligned(std::vector<Cells> rows, std::string_view indent, std::ostream& out) {
  std::vector<std::size_t> widths;
  for (auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = printable(row[i]);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  for (const auto& row : rows) {
    std::string line{indent};
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i];
      if (i + 1 < row.size()) line.append(widths[i] - row[i].size() + 3, ' ');
    }
    out << line << '\n';
  }
}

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
  for (const auto& [pod, message, explanation] : report.pods) {
    (pod->node.empty() ? pending : bound)
        .push_back({pod->ns, pod->name, pod->node.empty() ? std::string{message} : pod->node});
  }
  std::vector<Cells> evicted{{"NAMESPACE", "EVICTED POD", "NODE", "TO MAKE ROOM FOR"}};
  for (const auto& each : report.evicted)
    evicted.push_back({each.victim->ns, each.victim->name, each.node, each.preemptor->full_name()});
  for (auto* rows : {&bound, &evicted, &pending}) {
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
