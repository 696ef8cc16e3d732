#include <map>
#include <set>

#include <re2/re2.h>

#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/decoder.hpp"

// The objects that describe a network.

namespace troupe {
namespace {

void add_hyper_node_member(const Field& member, HyperNode& into) {
  const auto selector = member["selector"];
  const auto drop = [&](std::string_view why) {
    into.flaws.push_back({Flaw::Sort::invalid, cat(member.path().text(), " is dropped: ", why)});
  };
  const auto type = member["type"].view();
  const auto name = selector["exactMatch"]["name"].text();
  if (type != "Node" && type != "HyperNode") {
    drop("its type must be Node or HyperNode");
  } else if (!name.empty()) {
    (type == "Node" ? into.nodes : into.hyper_nodes).push_back(name);
  } else if (type == "HyperNode") {
    drop("a HyperNode can be chosen only by exactMatch");
  } else if (const auto pattern = selector["regexMatch"]["pattern"].text(); !pattern.empty()) {
    const RE2 compiled{pattern, RE2::Quiet};
    compiled.ok() ? into.node_patterns.push_back(pattern)
                  : drop(cat("its pattern is bad: ", in_quotes(compiled.error())));
  } else if (selector["labelMatch"]) {
    try {
      into.node_selectors.push_back(decode_selector(selector["labelMatch"]).value());
    } catch (const FieldError& error) {
      drop(error.what());
    }
  } else {
    drop("it has no selector");
  }
}

/// A topology with a fault defines nothing, so that the gangs that need it wait.
LabelTopology checked_topology(const Field& object, std::vector<LabelTopology::Level> levels, std::string fault = {}) {
  if (levels.size() > most_tiers) fault = cat("it has more than ", most_tiers, " levels");
  LabelTopology topology{.uid = object["metadata"]["uid"].text()};
  fault.empty() ? void(topology.levels = std::move(levels))
                : topology.flaws.push_back({Flaw::Sort::invalid, "it is ignored: " + fault});
  return topology;
}

}  // namespace

HyperNode decode_hyper_node(const Field& object) {
  const auto spec = object["spec"];
  HyperNode node{
      .uid = object["metadata"]["uid"].text(), .tier = spec["tier"].int32(0, 0), .tier_name = spec["tierName"].text()};
  spec["members"].for_each([&](const Field& member) { add_hyper_node_member(member, node); });
  return node;
}

LabelTopology decode_kueue_topology(const Field& object) {
  return checked_topology(object, object["spec"]["levels"].collect([](const Field& each) {
    auto level = LabelTopology::Level::of_key(each["nodeLabel"].required_text());
    if (!each["alias"].view().empty()) level.names.push_back(each["alias"].text());
    return level;
  }));
}

LabelTopology decode_kueue_topology_beta1(const Field& object) { return decode_kueue_topology(object); }
LabelTopology decode_kai_topology(const Field& object) { return decode_kueue_topology(object); }

LabelTopology decode_cluster_topology(const Field& object) {
  constexpr std::string_view node_layer = "NodeTopologyLayer";
  std::multimap<std::string, LabelTopology::Level> by_parent;
  std::set<std::string> names;
  std::string fault;
  object["spec"]["networkTopologySpec"].for_each([&](const Field& layer) {
    const auto name = layer["topologyLayer"].required_text();
    const auto keys = name == node_layer ? std::vector<std::string>{} : layer["labelKey"].texts();
    if (keys.empty() && name != node_layer) fault = cat("its layer ", in_quotes(name), " has no labelKey");
    names.insert(name);
    by_parent.emplace(layer["parentTopologyLayer"].text(), LabelTopology::Level{{name}, keys});
  });
  // The widest layer's parent is none, or the whole cluster by some name.
  auto next = std::ranges::find_if(by_parent, [&](const auto& each) { return !names.contains(each.first); });
  std::vector<LabelTopology::Level> levels;
  for (; next != by_parent.end(); next = by_parent.find(levels.back().names.front()))
    levels.push_back(std::move(by_parent.extract(next).mapped()));
  if (!by_parent.empty()) fault = "its layers do not form one chain of parents";
  if (!names.contains(std::string{node_layer})) levels.push_back({{std::string{node_layer}}});
  return checked_topology(object, std::move(levels), std::move(fault));
}

}  // namespace troupe
