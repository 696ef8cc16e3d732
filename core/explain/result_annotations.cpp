#include "core/explain/result_annotations.hpp"

#include <deque>
#include <span>

#include <nlohmann/json.hpp>

#include "core/placement/plugins/registry.hpp"

namespace troupe {
namespace {

using Results = std::map<std::string, nlohmann::json>;

std::string plugin_name(PluginId id) { return std::string{plugin_info(id).name}; }

std::string compact(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

const std::vector<PluginId>& plugins_at(const AttemptRecord& record, Point point) {
  return record.explanation->stages->plugins.at(static_cast<std::size_t>(point));
}

/// Whether NodeAffinity's preFilter excluded the node, so that no filter ran on it.
bool is_narrowed_out(const NodeVerdict& verdict) {
  return !verdict.feasible() && verdict.refusal->reasons.front().ends_with("plugin(s) [NodeAffinity]");
}

void add_pre_filters(Results& results, const AttemptRecord& record) {
  const auto& [plugins, idle, refusal, replies] = *record.explanation->stages;
  const bool is_refused = !refusal.reasons.empty();
  auto& statuses = results["prefilter-result-status"];
  for (const auto id : plugins_at(record, Point::pre_filter)) {
    if (is_refused && (id == refusal.plugin || refusal.plugin == PluginId::elastic_quota)) break;
    statuses[plugin_name(id)] = (idle & bit_of(id)) != 0 ? "" : "success";
  }
  if (is_refused) statuses[plugin_name(refusal.plugin)] = refusal.reasons.front();
}

void add_node(Results& results, const AttemptRecord& record, const NodeVerdict& verdict, bool is_scored) {
  const auto& explanation = *record.explanation;
  if (record.node.empty()) {
    auto& entry = results["postfilter-result"][verdict.node] = nlohmann::json::object();
    if (verdict.node == record.nomination) entry["DefaultPreemption"] = "preemption victim";
  }
  if (!explanation.stages->pod_refusal.reasons.empty() || is_narrowed_out(verdict)) return;
  auto& filters = results["filter-result"][verdict.node] = nlohmann::json::object();
  const auto failed = verdict.feasible() ? std::nullopt : std::optional{verdict.refusal->plugin};
  for (const auto id : plugins_at(record, Point::filter)) {
    if (failed == id || failed == PluginId::elastic_quota || failed == PluginId::queue_affinity) break;
    if ((explanation.stages->idle & bit_of(id)) == 0) filters[plugin_name(id)] = "passed";
  }
  if (failed && failed != PluginId::extender) filters[plugin_name(*failed)] = join(verdict.refusal->reasons, ", ");
  for (std::size_t i = 0; is_scored && i < verdict.scores.size(); ++i) {
    if (explanation.scorers[i] == PluginId::extender) continue;
    results["score-result"][verdict.node][plugin_name(explanation.scorers[i])] = cat(verdict.raw_scores.at(i));
    results["finalscore-result"][verdict.node][plugin_name(explanation.scorers[i])] = cat(verdict.scores[i]);
  }
}

void add_binding(Results& results, const AttemptRecord& record) {
  if (record.node.empty()) return;
  for (const auto id : plugins_at(record, Point::reserve)) results["reserve-result"][plugin_name(id)] = "success";
  for (const auto id : plugins_at(record, Point::pre_bind))
    results["prebind-result"][plugin_name(id)] =
        record.bind_error || id != PluginId::volume_binding ? "success" : *record.message;
  if (record.bind_error && record.bound_by.empty())
    results["bind-result"]["DefaultBinder"] = record.bind_error->empty() ? "success" : *record.bind_error;
  if (record.bind_error && !record.bound_by.empty())
    results["extender-bind-result"][record.bound_by] = {{"Error", *record.bind_error}};
}

/// Keys include the prefix. If `nodes` is a subset, extender replies are left out: they list all nodes again.
Labels attempt_annotations(const AttemptRecord& record, std::span<const NodeVerdict* const> nodes) {
  const auto& explanation = *record.explanation;
  Results results;
  for (const auto* key : {"prefilter-result-status", "prefilter-result", "filter-result", "postfilter-result",
                          "prescore-result", "score-result", "finalscore-result", "reserve-result", "permit-result",
                          "permit-result-timeout", "prebind-result", "bind-result"})
    results[key] = nlohmann::json::object();
  add_pre_filters(results, record);
  const bool is_scored = std::ranges::count_if(explanation.nodes, &NodeVerdict::feasible) > 1;
  const bool is_narrowed = std::ranges::any_of(explanation.nodes, is_narrowed_out);
  for (const auto* verdict : nodes) {
    add_node(results, record, *verdict, is_scored);
    if (is_narrowed && !is_narrowed_out(*verdict)) results["prefilter-result"]["NodeAffinity"].push_back(verdict->node);
  }
  for (const auto id : is_scored ? plugins_at(record, Point::pre_score) : std::vector<PluginId>{})
    results["prescore-result"][plugin_name(id)] = std::ranges::count(explanation.scorers, id) > 0 ? "success" : "";
  add_binding(results, record);
  for (const auto& [stage, url, body] : explanation.stages->replies) {
    const auto reply = nlohmann::json::parse(body, [](int depth, auto, const auto&) { return depth < 50; }, false);
    results[cat("extender-", stage, "-result")][url] =
        nodes.size() < explanation.nodes.size() || reply.is_discarded() ? nlohmann::json{} : reply;
  }

  Labels annotations{{cat(result_prefix, "selected-node"), record.node}};
  for (const auto& [key, value] : results) annotations[cat(result_prefix, key)] = compact(value);
  return annotations;
}

std::size_t bytes_of(const Labels& annotations) {
  std::size_t bytes = 0;
  for (const auto& [key, value] : annotations) bytes += key.size() + value.size();
  return bytes;
}

/// Each entry as JSON, oldest first. Empty if it is unreadable.
std::deque<std::string> read_history(const std::string& text) {
  const auto list = nlohmann::json::parse(text, [](int depth, auto, const auto&) { return depth < 3; }, false);
  std::deque<std::string> entries;
  if (!list.is_array() || !std::ranges::all_of(list, [](const auto& entry) { return entry.is_object(); }))
    return entries;
  for (const auto& entry : list) entries.push_back(compact(entry));
  return entries;
}

}  // namespace

Labels result_annotations(const AttemptRecord& record, const Labels& existing) {
  const auto history_key = cat(result_prefix, "result-history");
  std::vector<const NodeVerdict*> nodes;
  nodes.reserve(record.explanation->nodes.size());
  for (const auto& verdict : record.explanation->nodes) nodes.push_back(&verdict);
  std::ranges::stable_sort(nodes, std::greater{}, [&](const NodeVerdict* each) {
    return std::tuple{each->node == record.node || each->node == record.nomination, each->feasible(), each->total()};
  });
  // The least that one node adds to the annotations and their copy in the history.
  constexpr std::size_t least_node_bytes = 64;
  for (auto count = std::min(nodes.size(), annotation_bytes / least_node_bytes);;) {
    auto annotations = attempt_annotations(record, std::span{nodes}.first(count));
    nlohmann::json entry;
    for (const auto& [key, value] : annotations) entry[key] = value;
    auto history = compact(entry) + "]";
    auto all = annotations;
    all[history_key] = "[" + history;
    all.fill_from(existing);
    auto bytes = bytes_of(all);
    if (bytes > annotation_bytes && count == 0) return {};
    if (bytes > annotation_bytes) {
      count = std::min(count - 1, std::max<std::size_t>(1, count * annotation_bytes / bytes * 19 / 20));
      continue;
    }
    for (auto older = read_history(existing.get(history_key));
         !older.empty() && (bytes += older.back().size() + 1) <= annotation_bytes; older.pop_back())
      history.insert(0, older.back() + ",");
    annotations[history_key] = "[" + history;
    return annotations;
  }
}

}  // namespace troupe
