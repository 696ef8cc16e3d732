#include "adapters/codec/wait_report_codec.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include "adapters/codec/decoder.hpp"
#include "core/placement/plugins/registry.hpp"

namespace troupe {
namespace {

using Reply = nlohmann::ordered_json;

/// A POSIX shell reads it back as one word.
std::string shell_word(const std::string& text) {
  const auto is_plain = [](char each) { return absl::ascii_isalnum(each) || each == '-' || each == '.'; };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  return cat("'", absl::StrReplaceAll(text, {{"'", R"('\'')"}}), "'");
}

std::string shell_line(std::vector<std::string> words) {
  std::ranges::transform(words, words.begin(), shell_word);
  return join(words, " ");
}

/// Empty if kubectl cannot make the change.
std::string command_for(const Remedy& remedy) {
  using enum Remedy::Verb;
  if (!remedy.command.empty()) return shell_line(remedy.command);
  if (remedy.verb == none || remedy.verb == copy) return "";
  const auto& kind = info_of(remedy.kind);
  if (remedy.verb == create) {
    Reply object{{"apiVersion", kind.api_version}, {"kind", kind.name}, {"metadata", {{"name", remedy.name}}}};
    if (kind.namespaced) object["metadata"]["namespace"] = remedy.ns;
    object.merge_patch(Reply::parse(remedy.patch));
    const auto text = object.dump(-1, ' ', false, Reply::error_handler_t::replace);
    return cat("printf %s ", shell_word(text), " | kubectl create -f -");
  }
  std::vector<std::string> words{"kubectl", remedy.verb == remove ? "delete" : "patch", kind.resource(), remedy.name};
  if (kind.namespaced) words.insert(words.end(), {"-n", remedy.ns});
  if (remedy.verb == patch) {
    if (Reply::parse(remedy.patch).contains("status")) words.insert(words.end(), {"--subresource", "status"});
    words.insert(words.end(), {"--type", "merge", "-p", remedy.patch});
  }
  return shell_line(std::move(words));
}

Reply encode_remedy(const Remedy& remedy) {
  constexpr std::array verbs{"", "patch", "create", "delete", "copy"};
  Reply json{{"text", remedy.text}};
  if (auto command = command_for(remedy); !command.empty()) json["command"] = std::move(command);
  if (remedy.verb == Remedy::Verb::none) return json;
  json.update({{"verb", verbs.at(static_cast<std::size_t>(remedy.verb))},
               {"apiVersion", info_of(remedy.kind).api_version},
               {"kind", info_of(remedy.kind).name},
               {"namespace", remedy.ns},
               {"name", remedy.name}});
  if (!remedy.patch.empty()) json["patch"] = Reply::parse(remedy.patch);
  if (remedy.count > 0) json["count"] = remedy.count;
  return json;
}

Reply encode_verdict(const NodeVerdict& verdict, const std::vector<PluginId>& scorers) {
  if (!verdict.feasible()) {
    Reply json{{"feasible", false},
               {"plugin", plugin_info(verdict.refusal->plugin).name},
               {"reasons", verdict.refusal->reasons}};
    for (const auto& [claim, request, wanted, matching, free, obstacle] : verdict.refusal->requests) {
      auto& own = json["requests"].emplace_back(
          Reply{{"claim", claim}, {"request", request}, {"wanted", wanted}, {"matching", matching}, {"free", free}});
      if (!obstacle.empty()) own["obstacle"] = obstacle;
    }
    return json;
  }
  Reply json{{"feasible", true}, {"scores", Reply::object()}, {"total", verdict.total()}};
  for (std::size_t i = 0; i < scorers.size(); ++i)
    json["scores"][std::string{plugin_info(scorers[i]).name}] = verdict.scores.at(i);
  return json;
}

}  // namespace

Reply encode_wait_report(const WaitReport& report) {
  Reply json{{"blocker", name_of(report.blocker)},
             {"summary", report.summary},
             {"line", nullptr},
             {"changes", Reply::array()},
             {"verified", report.is_verified}};
  if (report.place > 0) json["line"] = {{"name", report.line}, {"place", report.place}, {"waiting", report.waiting}};
  for (const auto& [name, room] : report.domains) json["domains"].push_back({{"name", name}, {"room", room}});
  for (const auto& remedy : report.remedies) json["changes"].push_back(encode_remedy(remedy));
  return json;
}

Reply encode_span(const Span& span) {
  auto json = Reply::array();
  for (const auto& [level, count] : span) json.push_back({{"level", level}, {"domains", count}});
  return json;
}

Reply encode_verdicts(const Explanation& explanation, const std::string& chosen, std::size_t most) {
  constexpr std::size_t examples = 3;
  constexpr std::size_t most_reasons = 20;
  std::map<std::string, std::vector<const NodeVerdict*>> by_reason;
  // Lower ranks are shown first: the chosen node, the first few for each reason, then the rest round-robin.
  std::vector<std::pair<std::size_t, const NodeVerdict*>> ranked;
  for (const auto& verdict : explanation.nodes) by_reason[join(verdict.refusal->reasons, ", ")].push_back(&verdict);
  std::ranges::stable_sort(by_reason[""], std::greater{}, &NodeVerdict::total);
  std::vector<std::pair<std::size_t, Reply>> refusals;
  for (const auto& [reason, nodes] : by_reason) {
    std::vector<std::string> names;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      ranked.emplace_back(nodes[i]->node == chosen ? 0 : i + 1, nodes[i]);
      if (i < examples) names.push_back(nodes[i]->node);
    }
    if (!reason.empty())
      refusals.emplace_back(nodes.size(), Reply{{"plugin", plugin_info(nodes.front()->refusal->plugin).name},
                                                {"reason", reason},
                                                {"count", nodes.size()},
                                                {"examples", names}});
  }
  const auto by_first = [](const auto& entry) { return entry.first; };
  std::ranges::stable_sort(ranked, {}, by_first);
  std::ranges::stable_sort(refusals, std::greater{}, by_first);
  ranked.resize(std::min(most, ranked.size()));
  refusals.resize(std::min(most_reasons, refusals.size()));

  Reply json{{"feasible", by_reason[""].size()}, {"refusals", Reply::array()}, {"nodes", Reply::object()}};
  for (auto& [count, refusal] : refusals) json["refusals"].push_back(std::move(refusal));
  // Append directly, because ordered_json's own insert does a linear search.
  auto& nodes = json["nodes"].get_ref<Reply::object_t&>();
  nodes.reserve(ranked.size());
  for (const auto& [rank, verdict] : ranked)
    nodes.emplace_back(verdict->node, encode_verdict(*verdict, explanation.scorers));
  return json;
}

Reply encode_trial(const DryRunTally& tally) {
  Reply json{{"compared", std::reduce(tally.counts.begin(), tally.counts.end())}};
  for (std::size_t i = 0; i < opinion_names.size(); ++i) json[std::string{opinion_names.at(i)}] = tally.counts.at(i);
  json.update({{"pointsLost", tally.points_lost}, {"differences", Reply::array()}});
  for (const auto* kept : {&tally.misfits, &tally.lower_scores}) {
    for (const auto& each : *kept) {
      json["differences"].push_back({{"pod", each.pod},
                                     {"node", each.node},
                                     {"fits", each.refusal.empty()},
                                     {"reason", each.refusal},
                                     {"score", each.score},
                                     {"choice", each.choice},
                                     {"choiceScore", each.best_score}});
    }
  }
  json.update({{"wouldEvict", tally.eviction_count}, {"evictions", Reply::array()}});
  for (const auto& each : tally.evictions)
    json["evictions"].push_back(
        {{"pod", each.pod}, {"node", each.node}, {"for", each.preemptor}, {"cause", each.cause}});
  return json;
}

}  // namespace troupe
