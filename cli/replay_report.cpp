#include "cli/replay_report.hpp"

#include <cmath>
#include <set>

#include <nlohmann/json.hpp>

namespace troupe {
namespace {

std::string tenths(double value) { return cat(std::llround(10 * value) / 10, ".", std::llround(10 * value) % 10); }

std::string work_text(const std::string& name, double work) {
  const bool is_in_bytes =
      name == resource::memory || name.find("storage") != std::string::npos || name.starts_with("hugepages-");
  return cat(tenths(work / 3600 / (is_in_bytes ? 1 << 30 : 1)), is_in_bytes ? " GiB h" : " h");
}

/// A part is null where that replay has no such queue.
std::vector<Cells> table_of(std::string title, const Compared& replays,
                            const std::vector<const ReplayFigures::Part*>& parts) {
  std::vector<Cells> rows{{std::move(title)}};
  for (const auto& [name, figures] : replays) rows.front().push_back(name);
  const auto add = [&](std::string name, const std::function<std::string(const ReplayFigures::Part&)>& text_of) {
    auto& row = rows.emplace_back(Cells{std::move(name)});
    for (const auto* part : parts) row.push_back(part ? text_of(*part) : "-");
  };
  const auto names_in = [&](FlatMap<double> ReplayFigures::Part::* amounts) {
    std::set<std::string> names;
    for (const auto* part : parts) {
      for (const auto& [name, amount] : part ? part->*amounts : FlatMap<double>{}) names.insert(name);
    }
    return names;
  };
  const auto add_wait = [&](std::string name, double ReplayFigures::Waits::* figure) {
    add(std::move(name), [&](const ReplayFigures::Part& part) {
      return part.waits.count == 0 ? "-" : duration_text(part.waits.*figure);
    });
  };
  add("jobs started", [](const ReplayFigures::Part& part) { return cat(part.waits.count); });
  add("jobs never started", [](const ReplayFigures::Part& part) { return cat(part.never_started); });
  for (const auto& name : names_in(&ReplayFigures::Part::use))
    add("use of " + name, [&](const ReplayFigures::Part& part) { return tenths(100 * part.use.get(name)) + "%"; });
  add_wait("mean wait", &ReplayFigures::Waits::mean);
  add_wait("median wait", &ReplayFigures::Waits::median);
  add_wait("95th percentile wait", &ReplayFigures::Waits::p95);
  add_wait("longest wait", &ReplayFigures::Waits::longest);
  add("slowdown", [](const ReplayFigures::Part& part) { return part.slowdown == 0 ? "-" : tenths(part.slowdown); });
  for (const auto& name : names_in(&ReplayFigures::Part::span))
    add("mean span, " + name, [&](const ReplayFigures::Part& part) { return tenths(part.span.get(name)); });
  add("pods evicted", [](const ReplayFigures::Part& part) { return cat(part.evictions); });
  for (const auto& name : names_in(&ReplayFigures::Part::lost_work))
    add("lost work, " + name,
        [&](const ReplayFigures::Part& part) { return work_text(name, part.lost_work.get(name)); });
  return rows;
}

nlohmann::ordered_json encode_part(const ReplayFigures::Part& part) {
  const auto& waits = part.waits;
  return {
      {"started", waits.count},
      {"neverStarted", part.never_started},
      {"use", std::map(part.use.begin(), part.use.end())},
      {"waitSeconds", {{"mean", waits.mean}, {"median", waits.median}, {"p95", waits.p95}, {"longest", waits.longest}}},
      {"slowdown", part.slowdown == 0 ? nlohmann::ordered_json{} : nlohmann::ordered_json(part.slowdown)},
      {"evictions", part.evictions},
      {"meanSpan", std::map(part.span.begin(), part.span.end())},
      {"lostResourceSeconds", std::map(part.lost_work.begin(), part.lost_work.end())}};
}

}  // namespace

std::vector<std::vector<Cells>> figure_tables(const Compared& replays) {
  std::vector<const ReplayFigures::Part*> clusters;
  std::map<std::string, std::vector<const ReplayFigures::Part*>> queues;
  for (const auto& [title, figures] : replays) {
    for (const auto& [name, part] : figures->queues)
      queues.try_emplace(name, replays.size()).first->second.at(clusters.size()) = &part;
    clusters.push_back(&figures->cluster);
  }
  std::vector<std::vector<Cells>> tables{table_of("CLUSTER", replays, clusters)};
  for (const auto& [name, parts] : queues) tables.push_back(table_of("QUEUE " + name, replays, parts));
  return tables;
}

void print_figures(const Compared& replays, std::ostream& out) {
  std::string_view separator;
  for (auto& table : figure_tables(replays)) {
    out << std::exchange(separator, "\n");
    print_aligned(std::move(table), "", out);
  }
}

nlohmann::ordered_json encode_figures(const ReplayFigures& figures) {
  nlohmann::ordered_json json{{"from", format_time(figures.from)},
                              {"to", format_time(figures.to)},
                              {"cluster", encode_part(figures.cluster)},
                              {"queues", nlohmann::ordered_json::object()}};
  for (const auto& [name, part] : figures.queues) json["queues"][name] = encode_part(part);
  return json;
}

}  // namespace troupe
