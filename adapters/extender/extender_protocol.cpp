#include "adapters/extender/extender_protocol.hpp"

#include <absl/strings/match.h>

#include "adapters/codec/decoder.hpp"

namespace troupe {
namespace {

/// An extender's scores run to 10, and plugins' to 100.
constexpr std::int64_t extender_score_scale = 10;

/// Looks up a key ignoring case, as Go's JSON decoder does. Extenders rely on that.
Field member(const Field& object, std::string_view key) {
  auto found = object[key];
  object.for_each_member([&](std::string_view name, const Field& value) {
    if (absl::EqualsIgnoreCase(detail::piece(name), detail::piece(key))) found = value;
  });
  return found;
}

template <class Read>
void read_reply(std::string_view body, Read read) {
  JsonParser parser;
  const auto root = parser.parse(body);
  if (!root) throw std::runtime_error{"the reply is not JSON"};
  if (root->is_map() && !member(*root, "Error").view().empty())
    throw std::runtime_error{std::string{truncated(member(*root, "Error").view(), 2000)}};
  read(*root);
}

/// An object that has just been deleted is sent with only its identifying metadata.
std::string whole(const JsonSource& json_of, const Pod& pod) {
  auto json = json_of(Kind::pod, pod.full_name());
  return json.empty() ? cat(R"({"metadata":{"namespace":)", json_string(pod.ns), R"(,"name":)", json_string(pod.name),
                            R"(,"uid":)", json_string(pod.uid), "}}")
                      : json;
}

std::string whole(const JsonSource& json_of, const std::string& node) {
  auto json = json_of(Kind::node, node);
  return json.empty() ? cat(R"({"metadata":{"name":)", json_string(node), "}}") : json;
}

}  // namespace

std::string nodes_request(const ExtenderConfig& extender, const Pod& pod, std::span<const ExtenderNodeResult> nodes,
                          const JsonSource& json_of) {
  std::vector<std::string> items;
  for (const auto& each : nodes) {
    if (each.kept) items.push_back(extender.knows_nodes ? json_string(each.node) : whole(json_of, each.node));
  }
  return extender.knows_nodes
             ? cat(R"({"Pod":)", whole(json_of, pod), R"(,"Nodes":null,"NodeNames":[)", join(items, ","), "]}")
             : cat(R"({"Pod":)", whole(json_of, pod), R"(,"Nodes":{"metadata":{},"items":[)", join(items, ","),
                   R"(]},"NodeNames":null})");
}

void read_filter_reply(const ExtenderConfig& extender, std::string_view body, std::vector<ExtenderNodeResult>& nodes) {
  absl::flat_hash_set<std::string> survivors;
  absl::flat_hash_map<std::string, std::pair<std::string, bool>> reasons;
  read_reply(body, [&](const Field& reply) {
    if (const auto names = member(reply, "NodeNames"); names && extender.knows_nodes) {
      names.for_each([&](const Field& name) { survivors.insert(name.text()); });
    } else {
      member(member(reply, "Nodes"), "items").for_each([&](const Field& node) {
        survivors.insert(member(member(node, "metadata"), "name").text());
      });
    }
    for (const bool resolvable : {true, false}) {
      member(reply, resolvable ? "FailedNodes" : "FailedAndUnresolvableNodes")
          .for_each_member([&](std::string_view node, const Field& reason) {
            if (!reason.view().empty())
              reasons[std::string{node}] = {std::string{truncated(reason.view(), 500)}, resolvable};
          });
    }
  });

  auto strangers = survivors;
  for (const auto& each : nodes) {
    if (each.kept) strangers.erase(each.node);
  }
  if (!strangers.empty())
    throw std::runtime_error{
        cat("it kept the node ", in_quotes(*std::ranges::min_element(strangers)), ", which it was not sent")};
  for (auto& each : nodes) {
    if (!each.kept || survivors.contains(each.node)) continue;
    each.kept = false;
    std::tie(each.reason, each.resolvable) =
        reasons.try_emplace(each.node, "node(s) were refused by an extender", false).first->second;
  }
}

void read_prioritize_reply(const ExtenderConfig& extender, std::string_view body,
                           std::vector<ExtenderNodeResult>& nodes) {
  // Scores past 10 are common and count in full. The bound only keeps sums from overflowing.
  constexpr std::int64_t bound = 1'000'000;
  absl::flat_hash_map<std::string, std::int64_t> scores;
  read_reply(body, [&](const Field& reply) {
    reply.for_each([&](const Field& entry) {
      scores[member(entry, "Host").text()] = std::clamp(member(entry, "Score").integer(), -bound, bound);
    });
  });
  for (auto& each : nodes) each.score += scores[each.node] * extender.weight * extender_score_scale;
}

std::string preempt_request(const ExtenderConfig& extender, const Pod& pod,
                            std::span<const ExtenderCandidateResult> candidates, std::span<const Shared<Pod>> victims,
                            const JsonSource& json_of) {
  absl::flat_hash_map<std::string, const Pod*> by_uid;
  for (const auto& victim : victims) by_uid[victim->uid] = victim.get();
  std::vector<std::string> entries;
  for (const auto& [offered, approved] : candidates) {
    std::vector<std::string> pods;
    for (const auto& uid : approved.victims) {
      if (extender.knows_nodes) {
        pods.push_back(cat(R"({"UID":)", json_string(uid), "}"));
      } else {
        pods.push_back(whole(json_of, by_uid.contains(uid) ? *by_uid[uid] : Pod{.uid = uid}));
      }
    }
    entries.push_back(cat(json_string(approved.node), R"(:{"Pods":[)", join(pods, ","), R"(],"NumPDBViolations":)",
                          approved.over_budget, "}"));
  }
  const auto map = cat("{", join(entries, ","), "}");
  return cat(R"({"Pod":)", whole(json_of, pod), R"(,"NodeNameToVictims":)", extender.knows_nodes ? "null" : map,
             R"(,"NodeNameToMetaVictims":)", extender.knows_nodes ? map : "null", "}");
}

void read_preempt_reply(std::string_view body, std::vector<ExtenderCandidateResult>& candidates) {
  absl::flat_hash_map<std::string, Candidate> approved;
  read_reply(body, [&](const Field& reply) {
    member(reply, "NodeNameToMetaVictims").for_each_member([&](std::string_view node, const Field& victims) {
      approved[std::string{node}] = {std::string{node}, member(victims, "Pods").collect([](const Field& pod) {
                                       return member(pod, "UID").text();
                                     }),
                                     member(victims, "NumPDBViolations").integer()};
    });
  });
  for (auto& each : candidates) each.approved = approved[each.offered.node];
  std::erase_if(candidates, [](const ExtenderCandidateResult& each) { return each.approved.victims.empty(); });
}

std::string bind_request_body(const Binding& binding) {
  const auto& pod = *binding.pod;
  return cat(R"({"PodName":)", json_string(pod.name), R"(,"PodNamespace":)", json_string(pod.ns), R"(,"PodUID":)",
             json_string(pod.uid), R"(,"Node":)", json_string(binding.node), "}");
}

void read_bind_reply(std::string_view body) {
  read_reply(body, [](const Field&) {});
}

}  // namespace troupe
