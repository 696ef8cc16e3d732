#include "adapters/codec/dialects/dialect_codec.hpp"

namespace troupe {
namespace {

GroupStatus with_volcano_meaning(GroupStatus status) {
  status.admitted = status.phase == name_of(GangPhase::inqueue);
  status.completed = status.phase == name_of(GangPhase::completed);
  return status;
}

/// Volcano ignores `minTaskMember` if its sum is above `minMember`.
std::vector<PodSet> decode_roles(const Field& min_task_member, std::int32_t min_member) {
  FlatMap<std::int32_t> minimums;
  min_task_member.for_each_member([&](std::string_view role, const Field& count) {
    if (count.int32() > 0 && !role.empty()) minimums[role] = count.int32();
  });
  std::vector<PodSet> roles;
  std::int64_t sum = 0;
  for (const auto& [role, min] : minimums) sum += roles.emplace_back(role, min).min;
  return sum > min_member ? std::vector<PodSet>{} : roles;
}

PodGroup decode_volcano_group(const Field& object) {
  const auto spec = object["spec"];
  auto group = decode_common_fields(object);
  group.spec.root.children = decode_roles(spec["minTaskMember"], group.spec.root.min);
  group.spec.priority_class = spec["priorityClassName"].text();
  if (!spec["queue"].view().empty()) group.spec.queue = spec["queue"].view();
  if (spec["networkTopology"]["mode"].view() == "soft")
    group.flaws.push_back(
        {true, "troupe does not support a soft spec.networkTopology, and places the pods without it"});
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
  const auto same = std::ranges::find(conditions, wanted.type, &GroupCondition::type);
  if (same == conditions.end()) {
    stamp(conditions.emplace_back(std::move(wanted)), date);
  } else if (std::tie(same->status, same->reason, same->message) !=
             std::tie(wanted.status, wanted.reason, wanted.message)) {
    stamp(*same = std::move(wanted), date);
  }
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

const DialectCodec& pod_group_codec() {
  static const DialectCodec codec{
      .dialect = Dialect{.name = "volcano",
                         .kind = Kind::pod_group,
                         .needs_admission = true,
                         .min_field = "minMember",
                         .role_min_field = "minTaskMember",
                         .queue_field = "queue"},
      .group_of =
          [](const Field& pod) { return pod["metadata"]["annotations"]["scheduling.k8s.io/group-name"].text(); },
      .decode = decode_volcano_group,
      .next_status = next_volcano_status,
      .has_status_subresource = false};
  return codec;
}

}  // namespace troupe
