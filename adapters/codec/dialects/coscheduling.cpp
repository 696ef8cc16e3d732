#include "adapters/codec/dialects/dialect_codec.hpp"
#include "adapters/codec/topology_marks.hpp"
#include "adapters/codec/unsupported_marks.hpp"

// The PodGroup of kubernetes-sigs/scheduler-plugins.

namespace troupe {
namespace {

bool is_final_phase(const GroupStatus& status) { return status.phase == "Finished" || status.phase == "Failed"; }

/// A final phase outlasts a new run, so the counts must agree with it.
GroupStatus with_coscheduling_meaning(GroupStatus status, std::int32_t min) {
  status.completed =
      is_final_phase(status) && status.running == 0 && std::int64_t{status.succeeded} + status.failed >= min;
  return status;
}

std::string coscheduling_phase(const GangState& state, std::int32_t min) {
  if (state.members < min) return "Pending";
  if (state.succeeded >= min) return "Finished";
  if (state.failed > 0 && state.failed + state.running + state.succeeded >= min) return "Failed";
  return state.running + state.succeeded >= min ? "Running" : "Scheduling";
}

PodGroup decode_plain_coscheduling_group(const Field& object) {
  auto group = decode_coscheduling_group(object);
  refuse_bundle(object, group);
  decode_group_topology(object, group);
  return group;
}

}  // namespace

PodGroup decode_coscheduling_group(const Field& object) {
  auto group = decode_common_fields(object);
  group.status = with_coscheduling_meaning(std::move(group.status), group.spec.root.min);
  return group;
}

GroupStatus next_coscheduling_status(const PodGroup& group, const GangState& state, WallTime /*date*/) {
  const auto min = group.spec.root.min;
  const auto phase = is_final_phase(group.status) ? group.status.phase : coscheduling_phase(state, min);
  return with_coscheduling_meaning({phase, state.running, state.succeeded, state.failed, group.status.conditions}, min);
}

bool join_coscheduling(const PodMarks& marks, Membership& says) {
  says.group = marks.labels["scheduling.x-k8s.io/pod-group"].view();
  if (says.names_a_group()) says.dialect = co_group_codec().dialect;
  return says.names_a_group();
}

const DialectCodec& co_group_codec() {
  static const DialectCodec codec{.dialect = Dialect{.name = "coscheduling",
                                                     .kind = Kind::co_group,
                                                     .needs_free_resources = true,
                                                     .reads_members = false,
                                                     .min_field = "minMember"},
                                  .decode = decode_plain_coscheduling_group,
                                  .next_status = next_coscheduling_status};
  return codec;
}

}  // namespace troupe
