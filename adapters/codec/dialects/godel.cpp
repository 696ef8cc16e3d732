#include "adapters/codec/dialects/dialect_codec.hpp"
#include "adapters/codec/unsupported_marks.hpp"

// Gödel's PodGroup.

namespace troupe {
namespace {

PodGroup decode_godel_group(const Field& object) {
  const auto spec = object["spec"];
  auto group = decode_group_metadata(object);
  group.spec.root.min = std::max(1, spec["minMember"].int32());
  group.spec.priority_class = spec["priorityClassName"].view();
  group.status = {.phase = object["status"]["phase"].text()};
  const auto affinity = spec["affinity"]["podGroupAffinity"];
  if (spec["affinity"]["podGroupAntiAffinity"]) mark_unsupported(group, "spec.affinity.podGroupAntiAffinity");
  if (affinity["nodeSelector"]) mark_unsupported(group, "spec.affinity.podGroupAffinity.nodeSelector");
  const auto key_in = [](const Field& term) { return term["topologyKey"].required_text(); };
  const TopologyRequest request{.required = affinity["required"].collect(key_in),
                                .preferred = affinity["preferred"].collect(key_in)};
  if (request != TopologyRequest{}) group.spec.root.topology = request;
  return group;
}

GroupStatus next_godel_status(const PodGroup& group, const GangState& state, WallTime /*date*/) {
  if (state.unplaced == 0 || state.phase == GangPhase::completed) return {"Scheduled"};
  return {state.members < group.spec.root.min ? "Pending" : "PreScheduling"};
}

}  // namespace

const DialectCodec& godel_group_codec() {
  static const DialectCodec codec{
      .dialect = Dialect{.name = "godel", .kind = Kind::godel_group, .min_field = "minMember"},
      .decode = decode_godel_group,
      .next_status = next_godel_status,
      .encode = [](const GroupStatus& status) { return nlohmann::json{{"phase", status.phase}}; }};
  return codec;
}

bool join_godel(const PodMarks& marks, Membership& says) {
  says.group = marks.annotations["godel.bytedance.com/pod-group-name"].view();
  if (says.names_a_group()) says.dialect = godel_group_codec().dialect;
  return says.names_a_group();
}

}  // namespace troupe
