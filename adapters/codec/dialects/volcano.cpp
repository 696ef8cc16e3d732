#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/dialects/dialect_codec.hpp"
#include "adapters/codec/topology_marks.hpp"
#include "adapters/codec/unsupported_marks.hpp"

namespace troupe {
namespace {

GroupStatus with_volcano_meaning(GroupStatus status) {
  status.admitted = status.phase == name_of(GangPhase::inqueue);
  status.completed = status.phase == name_of(GangPhase::completed);
  return status;
}

/// Volcano ignores `minTaskMember` if its sum is above `minMember`.
FlatMap<std::int32_t> decode_roles(const Field& min_task_member, std::int32_t min_member) {
  FlatMap<std::int32_t> minimums;
  min_task_member.for_each_member([&](std::string_view role, const Field& count) {
    if (count.int32() > 0 && !role.empty()) minimums[role] = count.int32();
  });
  std::int64_t sum = 0;
  for (const auto& [role, min] : minimums) sum += min;
  return sum > min_member ? FlatMap<std::int32_t>{} : minimums;
}

std::optional<TopologyRequest> decode_volcano_topology(const Field& topology) {
  if (!topology) return std::nullopt;
  const bool is_hard = topology["mode"].choice<bool>({{"", true}, {"hard", true}, {"soft", false}});
  TopologyRequest request;
  if (const auto tier = topology["highestTierAllowed"]) {
    if (is_hard) request = {.highest_tier = tier.int32(0, 0), .field = "networkTopology.highestTierAllowed"};
  } else if (const auto name = topology["highestTierName"].text(); !name.empty()) {
    (is_hard ? request.required : request.preferred) = {name};
    request.field = "networkTopology.highestTierName";
  }
  return request;
}

PodSet decode_sub_group_policy(const Field& policy) {
  return {.name = policy["name"].text(),
          .min = 0,
          .children = {{.min = std::max(1, policy["subGroupSize"].int32()),
                        .topology = decode_volcano_topology(policy["networkTopology"])}},
          .min_children = std::max(0, policy["minSubGroups"].int32()),
          .selector = decode_selector(policy["labelSelector"]).value_or(Selector{}),
          .split_by = policy["matchLabelKeys"].texts()};
}

PodGroup decode_volcano_group(const Field& object) {
  const auto spec = object["spec"];
  auto group = decode_common_fields(object);
  group.spec.roles = decode_roles(spec["minTaskMember"], group.spec.root.min);
  group.spec.root.children = spec["subGroupPolicy"].collect(decode_sub_group_policy);
  group.spec.priority_class = spec["priorityClassName"].text();
  if (!spec["queue"].view().empty()) group.spec.queue = spec["queue"].view();
  group.spec.root.topology = decode_volcano_topology(spec["networkTopology"]);
  refuse_bundle(object, group);
  decode_group_topology(object, group);
  group.status = with_volcano_meaning(std::move(group.status));
  return group;
}

void stamp(GroupCondition& condition, WallTime date) {
  condition.transition_time = format_time(date);
  condition.transition_id = cat(date.time_since_epoch().count());
}

void turn_false(std::vector<GroupCondition>& conditions, std::string_view type, WallTime date) {
  for (auto& each : conditions) {
    if (each.type == type && std::exchange(each.status, "False") != "False") stamp(each, date);
  }
}

/// Scheduled and Unschedulable exclude each other, so the other one turns False.
void set_volcano_condition(std::vector<GroupCondition>& conditions, GroupCondition wanted, WallTime date) {
  turn_false(conditions, wanted.type == "Scheduled" ? "Unschedulable" : "Scheduled", date);
  stamp(wanted, date);
  set_condition(conditions, std::move(wanted), date);
}

GroupStatus next_volcano_status(const PodGroup& group, const GangState& state, WallTime date) {
  const auto& current = group.status;
  auto status = with_volcano_meaning(
      {std::string{name_of(state.phase)}, state.running, state.succeeded, state.failed, current.conditions});
  // The counts of a run that has ended outlive its pods.
  if (status.completed && current.completed) {
    status.succeeded = std::max(current.succeeded, state.succeeded);
    status.failed = std::max(current.failed, state.failed);
  }
  if (!state.detail.empty()) {
    constexpr std::array reasons{"NotEnoughTasks", "NotEnoughPodsOfTask", "NotEnoughResources"};
    const auto message = cat(state.unplaced, "/", state.members, " tasks in gang unschedulable: ", state.detail);
    set_volcano_condition(status.conditions,
                          {"Unschedulable", "True", reasons.at(static_cast<std::size_t>(state.lack)), message}, date);
  } else if (state.members > 0 && state.unplaced == 0) {
    set_volcano_condition(status.conditions, {"Scheduled", "True", "tasks in gang are ready to be scheduled"}, date);
  } else if (state.members == 0 && status.admitted) {
    turn_false(status.conditions, "Unschedulable", date);
  }
  return status;
}

}  // namespace

bool join_volcano(const PodMarks& marks, Membership& says) {
  says.group = marks.annotations["scheduling.k8s.io/group-name"].view();
  if (says.names_a_group()) says.dialect = pod_group_codec().dialect;
  return says.names_a_group();
}

const DialectCodec& pod_group_codec() {
  static const DialectCodec codec{.dialect = Dialect{.name = "volcano",
                                                     .kind = Kind::pod_group,
                                                     .needs_admission = true,
                                                     .reads_members = false,
                                                     .min_field = "minMember",
                                                     .role_min_field = "minTaskMember",
                                                     .queue_field = "queue"},

                                  .decode = decode_volcano_group,
                                  .next_status = next_volcano_status,
                                  .has_status_subresource = false};
  return codec;
}

}  // namespace troupe
