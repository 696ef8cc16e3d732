#include <fstream>

#include "adapters/kube/api.hpp"
#include "cli/commands.hpp"
#include "cli/future.hpp"
#include "cli/replay_report.hpp"
#include "cli/report.hpp"

namespace troupe {
namespace {

Replay::Keys keys_named(const Scenario& scenario, const std::vector<std::string>& references) {
  const auto exists = [&](Kind kind, const std::string& key) {
    return std::ranges::any_of(scenario.items(), [&](const Scenario::Item& item) {
      return item.object && kind_of(*item.object) == kind && key_of(*item.object) == key;
    });
  };
  Replay::Keys keys;
  for (const auto& reference : references) keys.insert(find_named(reference, exists));
  return keys;
}

/// Written piece by piece, since a year of pods would take much memory as a tree.
void print_replay_json(const Replay& replay, const ReplayFigures* baseline, std::ostream& out) {
  auto figures = encode_figures(replay.figures);
  if (baseline) figures["baseline"] = encode_figures(*baseline);
  auto text = figures.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  text.back() = ',';
  append_evictions(text += "\n ", replay.evictions);
  text += ",\n \"pods\": [";
  const auto time = [](WallTime at) {
    if (at == WallTime::max()) return std::string{"null"};
    return json_string(at.time_since_epoch() % 1s == 0s ? format_time(at) : format_micro_time(at));
  };
  std::string_view separator = "\n  ";
  for (const auto& each : replay.record.pods) {
    const auto run = each.run.value_or(ReplayRecord::Run{WallTime::max()});
    text += cat(std::exchange(separator, ",\n  "), R"({"namespace": )", json_string(each.pod->ns), R"(, "name": )",
                json_string(each.pod->name), R"(, "node": )", each.run ? json_string(each.node) : "null",
                R"(, "boundAt": )", time(run.from), R"(, "endedAt": )", time(run.to),
                each.run ? "" : R"(, "message": )" + json_string(each.message), "}");
    if (text.size() > (1U << 16U)) out << std::exchange(text, {});
  }
  out << text << "]}\n";
}

void print_never_started(const Replay& replay, std::ostream& out) {
  constexpr std::size_t most = 10;
  std::vector<Cells> rows{{"NAMESPACE", "POD", "WHY IT NEVER RAN TO ITS END"}};
  std::size_t count = 0;
  for (const auto& each : replay.record.pods) {
    if (!each.run && ++count <= most) rows.push_back({each.pod->ns, each.pod->name, each.message});
  }
  if (count > 0) print_aligned(std::move(rows), "", out << '\n');
  if (count > most) out << "and " << count - most << " more, which -o json lists\n";
}

}  // namespace

void replay(const ReplayOptions& options, std::ostream& out, std::ostream& notes) {
  const auto& input = options.input;
  Inventory inventory;
  inventory.given_kubernetes_version = input.kubernetes_version;
  read_input(inventory, input.files, options.log, notes);
  auto config = offline_config(input.config, input.evict, inventory);
  const auto cannot_write = [&] {
    return InputError{cat("cannot write ", options.report, ": ", std::generic_category().message(errno))};
  };
  // Found out before a long run, and without emptying an earlier report.
  if (!options.report.empty() && !std::ofstream{options.report, std::ios::app}) throw cannot_write();

  std::optional<ReplayFigures> baseline;
  std::vector<std::string> without;
  if (input.previews()) {
    baseline = Replay{inventory, config, notes, [](const Scenario&) { return Replay::Keys{}; }}.figures;
    without = read_changes(inventory, input, notes);
    if (!input.with_config.empty()) config = offline_config(input.with_config, input.evict, inventory);
  }
  const Replay replay{inventory, config, notes, [&](const Scenario& scenario) {
                        for (const auto& note : scenario.notes()) notes << printable(note) << '\n';
                        return keys_named(scenario, without);
                      }};

  const auto compared = baseline ? Compared{{"AS IT IS", &*baseline}, {"WITH THE CHANGE", &replay.figures}}
                                 : Compared{{"REPLAY", &replay.figures}};
  if (input.output == OutputFormat::json) {
    print_replay_json(replay, baseline ? &*baseline : nullptr, out);
  } else {
    print_figures(compared, out);
    print_never_started(replay, out);
  }
  if (!options.report.empty() && !(std::ofstream{options.report} << html_report(compared) << std::flush))
    throw cannot_write();
}

}  // namespace troupe
