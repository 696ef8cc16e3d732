#include <absl/strings/ascii.h>

#include "adapters/kube/api.hpp"
#include "cli/commands.hpp"
#include "cli/kind_names.hpp"
#include "cli/table.hpp"
#include "cli/troupe_client.hpp"

namespace troupe {
namespace {

using Answer = nlohmann::ordered_json;

/// What follows the namespace in the route.
std::string subject_path(const std::string& subject) {
  const auto slash = subject.find('/');
  const auto kind = slash == std::string::npos ? "pod" : singular_kind(subject.substr(0, slash));
  const auto name = subject.substr(slash + 1);
  if (kind.empty() || name.empty() || name.find('/') != std::string::npos)
    throw InputError{
        cat("name a pod as NAME or a workload as KIND/NAME, with -n for its namespace; found ", in_quotes(subject))};
  return kind == "pod" ? url_escaped(name) : cat(url_escaped(kind), "/", url_escaped(name));
}

std::string said(const Answer& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

void print_top_nodes(const Answer& answer, std::ostream& out) {
  constexpr std::size_t most = 5;
  std::vector<Cells> rows{{"NODE", "TOTAL"}};
  for (const auto& [name, node] : answer.at("nodes").items()) {
    if (node.at("feasible") != true || rows.size() > most) continue;
    auto& row =
        rows.emplace_back(Cells{answer.at("node") == Answer(name) ? name + " *" : name, said(node.at("total"))});
    for (const auto& [plugin, score] : node.at("scores").items()) {
      row.push_back(said(score));
      if (rows.size() == 2) rows.front().push_back(plugin);
    }
  }
  if (rows.size() == 1) return;
  out << '\n'
      << (answer.value("recorded", false) ? "In its last attempt it fitted on " : "As things are it fits on ")
      << counted(answer.at("feasible"), "node") << ":\n";
  print_aligned(std::move(rows), "  ", out);
}

void print_ruled_out(const Answer& answer, std::ostream& out) {
  constexpr std::size_t most = 6;
  std::vector<Cells> rows{{"NODES", "RULED OUT BECAUSE", "SUCH AS"}};
  for (const auto& refusal : answer.at("refusals")) {
    if (rows.size() <= most)
      rows.push_back(
          {said(refusal.at("count")), said(refusal.at("reason")), join(refusal.value("examples", Cells{}), ", ")});
  }
  if (rows.size() == 1) return;
  // One who may not list nodes is given no examples.
  if (rows[1].back().empty()) {
    for (auto& row : rows) row.pop_back();
  }
  out << '\n';
  print_aligned(std::move(rows), "  ", out);
}

void print_domains(const Answer& answer, std::ostream& out) {
  std::vector<Cells> rows{{"DOMAIN", "ROOM"}};
  for (const auto& each : answer.value("domains", Answer{}))
    rows.push_back({said(each.at("name")), said(each.at("room"))});
  if (rows.size() == 1) return;
  out << '\n';
  print_aligned(std::move(rows), "  ", out);
}

void print_answer(const Answer& answer, std::ostream& out) {
  const auto blocker = said(answer.at("blocker"));
  const auto print = [&](const std::string& line) { out << printable(truncated(line, 1000)) << '\n'; };
  print(cat(said(answer.at("namespace")), "/", said(answer.at("name")),
            blocker == "none" ? "" : cat(" waits (", blocker, ")"), ": ", said(answer.at("summary"))));
  if (const auto gang = answer.value("gang", Answer{}); gang.is_object()) {
    print(cat("Gang ", said(gang.at("name")), " in queue ", said(gang.at("queue")), " is ", said(gang.at("phase")),
              ": ", said(gang.at("placed")), " placed, ", said(gang.at("waiting")), " waiting, minimum ",
              said(gang.at("minMember"))));
    Cells span;
    for (const auto& each : gang.value("span", Answer{}))
      span.push_back(cat(said(each.at("level")), "=", said(each.at("domains"))));
    if (!span.empty()) print("It spans " + join(span, " "));
  }
  if (const auto& line = answer.at("line"); line.is_object())
    print(cat("Place ", said(line.at("place")), " of ", said(line.at("waiting")), " in ", said(line.at("name"))));
  if (auto outlook = answer.value("outlook", ""); !outlook.empty()) {
    outlook.front() = absl::ascii_toupper(outlook.front());
    const auto& start = answer.at("expectedStart");
    print(start.is_null() ? outlook : cat(outlook, " (", said(start), ", by ", said(answer.at("basis")), ")"));
  }
  const auto& changes = answer.at("changes");
  if (!changes.empty())
    out << (answer.at("verified") == true ? "\nIt would run with this change:\n" : "\nWhat would help:\n");
  for (const auto& change : changes) {
    print("  " + said(change.at("text")));
    // It is to be pasted, so it is never cut.
    if (change.contains("command")) out << "    " << printable(said(change.at("command"))) << '\n';
  }
  print_domains(answer, out);
  if (blocker == "none") print_top_nodes(answer, out);
  if (blocker == "none" || blocker == "nodes") print_ruled_out(answer, out);
}

}  // namespace

void explain_subject(const ExplainOptions& options, std::ostream& out) {
  const auto subject = subject_path(options.subject);
  const TroupeClient troupe{options.access};
  const auto path = cat("/api/v1/explain/", url_escaped(troupe.namespace_or_default(options.ns)), "/", subject,
                        options.as_json ? "" : "?nodes=60");
  troupe.get(path, [&](const Answer& answer) {
    options.as_json ? void(out << answer.dump(1) << '\n') : print_answer(answer, out);
  });
}

}  // namespace troupe
