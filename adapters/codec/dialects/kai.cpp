#include "adapters/codec/dialects/dialect_codec.hpp"

// The PodGroup of KAI and Run:ai.

namespace troupe {
namespace {

constexpr std::string_view kai_condition = "UnschedulableOnNodePool";
constexpr std::int32_t non_preemptible_from = 100;

std::optional<TopologyRequest> decode_kai_constraint(const Field& constraint) {
  TopologyRequest request{.topology = constraint["topology"].text(),
                          .field = "topologyConstraint.requiredTopologyLevel"};
  if (const auto level = constraint["requiredTopologyLevel"].text(); !level.empty()) request.required = {level};
  if (const auto level = constraint["preferredTopologyLevel"].text(); !level.empty()) request.preferred = {level};
  // KAI's pod-grouper writes an empty one on every PodGroup.
  return request.required.empty() && request.preferred.empty() ? std::nullopt : std::optional{std::move(request)};
}

/// Gives the set the sub-groups whose parent it is. Returns how many it has below it then.
std::size_t add_sub_groups(PodSet& set, const Field& terms, const std::multimap<std::string_view, Field>& by_parent,
                           int depth) {
  std::size_t count = 0;
  const auto [first, last] = by_parent.equal_range(set.name);
  for (const auto& [parent, each] : std::ranges::subrange{first, last}) {
    if (depth == most_part_depth) each["parent"].fail(cat("nests sub-groups deeper than ", most_part_depth));
    auto& child =
        set.children.emplace_back(PodSet{.name = each["name"].required_text(), .min = each["minMember"].int32(1, 0)});
    count += 1 + add_sub_groups(child, each, by_parent, depth + 1);
  }
  set.topology = decode_kai_constraint(terms["topologyConstraint"]);
  if (terms["minSubGroup"]) set.min_children = terms["minSubGroup"].int32(0, 0);
  if (depth > 0 && !set.children.empty() && !terms["minMember"]) set.min = 0;
  return count;
}

PodGroup decode_kai_group(const Field& object) {
  const auto spec = object["spec"];
  auto group = decode_group_metadata(object, "schedulingConditions");
  group.spec.root.min = std::max(1, spec["minMember"].int32());
  std::multimap<std::string_view, Field> by_parent;
  std::set<std::string_view> names;
  spec["subGroups"].for_each([&](const Field& each) {
    if (!names.insert(each["name"].view()).second) each["name"].fail("names two sub-groups");
    by_parent.emplace(each["parent"].view(), each);
  });
  if (add_sub_groups(group.spec.root, spec, by_parent, 0) < by_parent.size())
    spec["subGroups"].fail("has a sub-group whose parent is missing, or parents that form a cycle");

  if (!spec["queue"].view().empty()) group.spec.queue = spec["queue"].view();
  group.spec.is_queue_optional = true;
  group.spec.priority_class = spec["priorityClassName"].view();
  const auto preemptibility = spec["preemptibility"].view();
  if (preemptibility == "non-preemptible") group.spec.protection.preemptable = false;
  if (preemptibility != "preemptible") group.spec.protected_from = non_preemptible_from;
  return group;
}

GroupStatus next_kai_status(const PodGroup& group, const GangState& state, WallTime date) {
  auto status = group.status;
  if (state.detail.empty()) {
    std::erase_if(status.conditions, [](const GroupCondition& each) { return each.type == kai_condition; });
  } else {
    set_condition(status.conditions,
                  {.type = std::string{kai_condition},
                   .status = "True",
                   .reason = "Unschedulable",
                   .message = state.detail,
                   .node_pool = "default"},
                  date);
  }
  return status;
}

}  // namespace

const DialectCodec& kai_group_codec() {
  static const DialectCodec codec{
      .dialect = Dialect{.name = "kai", .kind = Kind::kai_group, .min_field = "minMember", .queue_field = "queue"},
      .decode = decode_kai_group,
      .next_status = next_kai_status,
      .encode = [](const GroupStatus& status) {
        return nlohmann::json{{"schedulingConditions", encode_conditions(status.conditions)}};
      }};
  return codec;
}

bool join_kai(const PodMarks& marks, Membership& says) {
  const auto queue = marks.labels["kai.scheduler/queue"].view();
  says.group = marks.annotations["pod-group-name"].view();
  if (!says.names_a_group() && queue.empty()) return false;
  says.dialect = kai_group_codec().dialect;
  says.part = marks.labels["kai.scheduler/subgroup-name"].view();
  if (says.queue.empty() && !queue.empty()) {
    says.queue = queue;
    says.is_queue_optional = true;
  }
  return says.names_a_group();
}

}  // namespace troupe
