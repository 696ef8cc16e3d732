#include <ostream>

#include "adapters/codec/encode_claim.hpp"
#include "adapters/codec/quota_codec.hpp"
#include "adapters/codec/wait_report_codec.hpp"
#include "adapters/kube/api.hpp"
#include "cli/report.hpp"
#include "cli/tree_tables.hpp"
#include "core/placement/plugins/registry.hpp"
#include "core/status/quota_reports.hpp"

// Written piece by piece: with explanations the whole would not fit in memory as a tree.

namespace troupe {
namespace {

template <class Items, class Write>
void write_each(std::string& out, const Items& items, Write write) {
  std::string_view separator;
  for (const auto& item : items) {
    out += std::exchange(separator, ", ");
    write(item);
  }
}

void write_verdict(std::string& out, const NodeVerdict& verdict, const std::vector<PluginId>& scorers) {
  append_json_string(out, verdict.node);
  if (verdict.feasible()) {
    out += R"(: {"feasible": true, "scores": {)";
    std::size_t i = 0;
    write_each(out, scorers,
               [&](PluginId id) { out += cat("\"", plugin_info(id).name, "\": ", verdict.scores.at(i++)); });
    out += cat(R"(}, "total": )", verdict.total(), "}");
    return;
  }
  out += cat(R"(: {"feasible": false, "plugin": ")", plugin_info(verdict.refusal->plugin).name, R"(", "reasons": [)");
  write_each(out, verdict.refusal->reasons, [&](const std::string& reason) { append_json_string(out, reason); });
  out += "]}";
}

void write_devices(std::string& out, std::span<const ResourceClaim* const> claims) {
  out += R"(, "devices": [)";
  std::string_view separator;
  for (const auto* claim : claims) {
    const auto allocation = claim->allocation.value_or(Shared<Allocation>{});
    for (const auto& result : allocation->results) {
      nlohmann::ordered_json json{{"claim", claim->name}};
      json.update(encode_result(result));
      out.append(std::exchange(separator, ", ")).append(to_ordered_body(json));
    }
  }
  out += ']';
}

void write_pod(std::string& out, const Report::Row& row, bool explained) {
  const auto& pod = *row.pod;
  out += cat(R"({"namespace": )", json_string(pod.ns), R"(, "name": )", json_string(pod.name), R"(, "node": )",
             pod.node.empty() ? "null" : json_string(pod.node), R"(, "message": )", json_string(row.message));
  if (pod.node.empty()) {
    out += cat(R"(, "expectedStart": )", row.start ? json_string(format_time(row.start->at)) : "null", R"(, "basis": )",
               row.start ? json_string(row.start->basis()) : "null");
  }
  write_devices(out, row.claims);
  if (explained) {
    out += R"(, "nodes": {)";
    if (row.explanation) {
      write_each(out, row.explanation->nodes,
                 [&](const NodeVerdict& verdict) { write_verdict(out, verdict, row.explanation->scorers); });
    }
    out += '}';
  }
  out += '}';
}

nlohmann::ordered_json gang_spans(const Ledger& ledger) {
  auto all = nlohmann::ordered_json::array();
  for (const auto* gang : gangs_by_age(ledger)) {
    if (const auto span = span_of(ledger, *gang); !span.empty())
      all.push_back({{"namespace", gang->ns}, {"name", gang->name}, {"span", encode_span(span)}});
  }
  return all;
}

nlohmann::json quota_figures(const QuotaUsage& usage) {
  auto all = nlohmann::json::object();
  if (!usage.tree()) return all;
  for (const auto& quota : usage.tree()->nodes()) {
    if (!quota.has_object() && quota.pods == 0) continue;
    const auto figures = figures_of(usage, quota);
    for (const auto figure : {Figure::runtime, Figure::request, Figure::used}) {
      const auto index = static_cast<std::size_t>(figure);
      all[quota.name][std::string{figure_names.at(index)}] = encode_amounts(figures.at(index));
    }
  }
  return all;
}

}  // namespace

void append_evictions(std::string& json, std::span<const Eviction> evictions) {
  json += R"("evicted": [)";
  std::string_view separator = "\n  ";
  for (const auto& eviction : evictions) {
    json += cat(std::exchange(separator, ",\n  "), R"({"namespace": )", json_string(eviction.victim->ns),
                R"(, "name": )", json_string(eviction.victim->name), R"(, "node": )", json_string(eviction.node),
                R"(, "by": )", json_string(eviction.cause()), "}");
  }
  json += ']';
}

void print_json(const Report& report, std::ostream& out) {
  std::string text = R"({"pods": [)";
  std::string_view separator = "\n  ";
  for (const auto& row : report.pods) {
    text += std::exchange(separator, ",\n  ");
    write_pod(text, row, report.explained);
    if (text.size() > (1U << 16U)) out << std::exchange(text, {});
  }
  append_evictions(text += "],\n ", report.evicted);
  out << text << ",\n"
      << R"( "quotas": )" << to_body(quota_figures(report.ledger->quotas())) << ",\n"
      << R"( "spans": )" << to_ordered_body(gang_spans(*report.ledger)) << ",\n"
      << R"( "skipped": )" << to_body(report.skipped_kinds) << ",\n"
      << cat(R"( "summary": {"bound": )", report.bound, R"(, "pending": )", report.pending(), R"(, "evicted": )",
             report.evicted.size(), "}}\n");
}

}  // namespace troupe
