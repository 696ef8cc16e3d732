#include "adapters/codec/decoder.hpp"
#include "adapters/codec/dialects/dialect_codec.hpp"
#include "adapters/codec/unsupported_marks.hpp"

// Kubernetes' own gangs: the PodGroup and CompositePodGroup of 1.36 and 1.37, and the Workload of 1.35.

namespace troupe {
namespace {

const Shared<Dialect>& workload_dialect() {
  static const Shared<Dialect> dialect{{.name = "workload", .owner_kind = Kind::group_templates}};
  return dialect;
}

/// What a PodGroup and a CompositePodGroup have in common.
PodGroup decode_native_fields(const Field& object) {
  const auto spec = object["spec"];
  auto group = decode_group_metadata(object);
  group.spec.priority_class = spec["priorityClassName"].view();
  if (spec["priority"]) group.spec.priority = spec["priority"].int32();
  group.spec.never_preempts = spec["preemptionPolicy"].view() == "Never";
  const auto mode = spec["disruptionMode"];
  group.spec.root.is_evicted_whole = mode.is_map() ? bool{mode["all"]} : mode.view() == "PodGroup";
  if (const auto parent = spec["parentCompositePodGroupName"].text(); !parent.empty())
    group.spec.parent = {.dialect = composite_group_codec().dialect, .name = parent};
  const auto keys =
      spec["schedulingConstraints"]["topology"].collect([](const Field& each) { return each["key"].required_text(); });
  if (!keys.empty()) group.spec.root.topology = TopologyRequest{.required = keys};
  spec["resourceClaims"].for_each([&](const Field&) { mark_unsupported(group, "spec.resourceClaims"); });
  return group;
}

/// 1 under the policy `basic`.
std::int32_t minimum_in(const Field& policy, std::string_view field) {
  if (!policy["gang"] && !policy["basic"]) policy.fail("needs one of gang and basic");
  return policy["gang"] ? policy["gang"][field].int32(0, 1) : 1;
}

PodGroup decode_native_group(const Field& object) {
  auto group = decode_native_fields(object);
  group.spec.root.min = minimum_in(object["spec"]["schedulingPolicy"], "minCount");
  return group;
}

PodGroup decode_composite_group(const Field& object) {
  auto group = decode_native_fields(object);
  group.spec.root.min_children = minimum_in(object["spec"]["schedulingPolicy"], "minGroupCount");
  return group;
}

std::string_view scheduled_condition(Kind kind) {
  if (kind == Kind::native_group_alpha2) return "PodGroupScheduled";
  return kind == Kind::composite_group ? "CompositePodGroupInitiallyScheduled" : "PodGroupInitiallyScheduled";
}

GroupStatus next_native_status(const PodGroup& group, const GangState& state, WallTime date) {
  auto status = group.status;
  const auto is_true = [&](std::string_view type) {
    const auto found = std::ranges::find(status.conditions, type, &GroupCondition::type);
    return found != status.conditions.end() && found->status == "True";
  };
  const std::string scheduled{scheduled_condition(group.dialect->kind)};
  const bool is_met = state.members > 0 && state.unplaced == 0;
  if (!is_true(scheduled) && is_met) set_condition(status.conditions, {scheduled, "True", "Scheduled"}, date);
  if (!is_true(scheduled) && !state.detail.empty())
    set_condition(status.conditions, {scheduled, "False", "Unschedulable", state.detail}, date);
  if (state.is_preempted) {
    set_condition(status.conditions,
                  {"DisruptionTarget", "True", "PreemptionByScheduler", "troupe has evicted its pods"}, date);
  } else if (is_met && is_true("DisruptionTarget")) {
    set_condition(status.conditions, {"DisruptionTarget", "False", "Scheduled"}, date);
  }
  return status;
}

DialectCodec native_codec(Kind kind) {
  const bool is_composite = kind == Kind::composite_group;
  return {.dialect = Dialect{.name = is_composite ? "composite" : "kubernetes",
                             .kind = kind,
                             .min_field = is_composite ? "" : "schedulingPolicy.gang.minCount"},
          .decode = is_composite ? decode_composite_group : decode_native_group,
          .next_status = next_native_status,
          .encode = [](const GroupStatus& status) {
            return nlohmann::json{{"conditions", encode_conditions(status.conditions)}};
          }};
}

template <Kind kind>
const DialectCodec& native_codec_of() {
  static const auto codec = native_codec(kind);
  return codec;
}

}  // namespace

const DialectCodec& native_group_codec() { return native_codec_of<Kind::native_group>(); }
const DialectCodec& native_group_alpha3_codec() { return native_codec_of<Kind::native_group_alpha3>(); }
const DialectCodec& native_group_alpha2_codec() { return native_codec_of<Kind::native_group_alpha2>(); }
const DialectCodec& composite_group_codec() { return native_codec_of<Kind::composite_group>(); }

GroupTemplates decode_group_templates(const Field& object) {
  OwnedGangs gangs{workload_dialect()};
  object["spec"]["podGroups"].for_each([&](const Field& each) {
    gangs.entries[each["name"].required_text()] = {.min = minimum_in(each["policy"], "minCount")};
  });
  return {.gangs = std::move(gangs)};
}

bool join_kubernetes(const PodMarks& marks, Membership& says) {
  if (const auto group = marks.spec["schedulingGroup"]) {
    if (group["podGroupName"].view().empty())
      throw UnreadableMark{"spec.schedulingGroup", group.json(), "has no podGroupName"};
    says.group = group["podGroupName"].view();
    says.dialect = native_group_codec().dialect;
    return true;
  }
  const auto reference = marks.spec["workloadRef"];
  if (!reference) return false;
  DeclaredGang declared{.owner = reference["name"].text(), .owner_entry = reference["podGroup"].text()};
  if (declared.owner.empty()) throw UnreadableMark{"spec.workloadRef", reference.json(), "has no name"};
  const auto replica = reference["podGroupReplicaKey"].view();
  says.group = cat(declared.owner, ":", declared.owner_entry, replica.empty() ? "" : ":", replica);
  says.dialect = workload_dialect();
  says.declared = std::move(declared);
  return true;
}

}  // namespace troupe
