#include "adapters/codec/dialects/dialect_codec.hpp"

#include <nlohmann/json.hpp>

#include "adapters/codec/queue_codec.hpp"
#include "adapters/codec/topology_marks.hpp"

namespace troupe {
namespace {

TimeLimits decode_time_limits(const Field& pod, std::vector<Flaw>& flaws) {
  constexpr std::string_view max_exec_time = "kueue.x-k8s.io/max-exec-time-seconds";
  TimeLimits limits{.annotated = decode_time_limit(pod["metadata"], flaws)};
  if (const auto deadline = pod["spec"]["activeDeadlineSeconds"]) limits.deadline = deadline.int32(0, 0) * 1s;
  const auto text = trimmed(pod["metadata"]["labels"][max_exec_time].view());
  if (text.empty()) return limits;
  if (const auto seconds = parse_integer(text); seconds > 0 && seconds <= INT32_MAX) {
    limits.max_exec_time = *seconds * 1s;
  } else {
    flaws.push_back(
        {Flaw::Sort::invalid, cat(max_exec_time, " ", in_quotes(text), " is not a number of seconds, and is ignored")});
  }
  return limits;
}

/// Controllers add a pod's usage under ResourceQuota's names too, which nothing on a node has.
Amounts decode_min_resources(const Field& list) {
  Amounts kept;
  for (const auto& [name, amount] : decode_amounts(list)) {
    if (!name.starts_with("count/") && !name.starts_with("requests.") && !name.starts_with("limits."))
      kept[name] = amount;
  }
  return kept;
}

GroupCondition decode_group_condition(const Field& each) {
  return {each["type"].text(),
          each["status"].text(),
          each["reason"].text(),
          each["message"].text(),
          each["lastTransitionTime"].text(),
          each["transitionID"].text(),
          each["observedGeneration"].integer(),
          each["nodePool"].text()};
}

}  // namespace

PodGroup decode_group_metadata(const Field& object, std::string_view conditions) {
  const auto metadata = object["metadata"];
  PodGroup group{.created = creation_of(object),
                 .status = {.conditions = object["status"][conditions].collect(decode_group_condition)}};
  group.spec.max_wait = decode_max_wait(metadata, group.flaws);
  group.spec.time_limit = decode_time_limit(metadata, group.flaws);
  group.spec.protection = decode_protection(metadata, group.flaws);
  return group;
}

PodGroup decode_common_fields(const Field& object) {
  const auto status = object["status"];
  auto group = decode_group_metadata(object);
  group.spec.root.min = std::max(1, object["spec"]["minMember"].int32());
  group.spec.min_resources = decode_min_resources(object["spec"]["minResources"]);
  group.status.phase = status["phase"].view();
  group.status.running = status["running"].int32();
  group.status.succeeded = status["succeeded"].int32();
  group.status.failed = status["failed"].int32();
  return group;
}

nlohmann::json encode_conditions(const std::vector<GroupCondition>& conditions) {
  auto list = nlohmann::json::array();
  for (const auto& each : conditions) {
    auto& json = list.emplace_back(nlohmann::json{
        {"type", each.type}, {"status", each.status}, {"reason", each.reason}, {"message", each.message}});
    if (!each.transition_id.empty()) json["transitionID"] = each.transition_id;
    if (!each.transition_time.empty()) json["lastTransitionTime"] = each.transition_time;
    if (each.observed_generation != 0) json["observedGeneration"] = each.observed_generation;
    if (!each.node_pool.empty()) json["nodePool"] = each.node_pool;
  }
  return list;
}

nlohmann::json encode_common_status(const GroupStatus& status) {
  nlohmann::json json{
      {"phase", status.phase}, {"running", status.running}, {"succeeded", status.succeeded}, {"failed", status.failed}};
  if (!status.conditions.empty()) json["conditions"] = encode_conditions(status.conditions);
  return json;
}

void set_condition(std::vector<GroupCondition>& conditions, GroupCondition wanted, WallTime date) {
  wanted.transition_time = format_time(date);
  const auto same = std::ranges::find(conditions, wanted.type, &GroupCondition::type);
  if (same == conditions.end()) {
    conditions.push_back(std::move(wanted));
  } else if (std::tie(same->status, same->reason, same->message) !=
             std::tie(wanted.status, wanted.reason, wanted.message)) {
    *same = std::move(wanted);
  }
}

std::int32_t count_in_mark(std::string_view key, std::string_view value) {
  const auto count = parse_integer(trimmed(value));
  if (!count || *count < 1 || *count > INT32_MAX) throw UnreadableMark{key, value, "is not a number of pods"};
  return static_cast<std::int32_t>(*count);
}

std::span<const DialectCodec* const> dialect_codecs() {
  static const std::array codecs{
#define TROUPE_KIND(...)
#define TROUPE_DIALECT(kind, ...) &kind##_codec(),
#include "core/model/kinds.inc"
  };
  return codecs;
}

const DialectCodec& codec_of(Kind kind) {
  return **std::ranges::find(dialect_codecs(), kind, [](const DialectCodec* codec) { return codec->dialect->kind; });
}

GroupStatus next_group_status(const PodGroup& group, const GangState& state, WallTime date) {
  return codec_of(group.dialect->kind).next_status(group, state, date);
}

Membership decode_membership(const Field& pod, const Owner& owner, std::optional<Hold>& hold) {
  const auto metadata = pod["metadata"];
  std::vector<Flaw> flaws;
  Membership membership{.role = mark_of(metadata, "volcano.sh/task-spec").text(),
                        .queue = metadata["annotations"][annotation::queue_name].text(),
                        .protection = decode_protection(metadata, flaws),
                        .max_wait = decode_max_wait(metadata, flaws),
                        .limits = decode_time_limits(pod, flaws)};
  for (auto& flaw : flaws) membership.flaws.push_back(std::move(flaw.message));
  const PodMarks marks{metadata["labels"], metadata["annotations"], pod["spec"], owner};
  try {
    for (const auto joins : {join_volcano, join_coscheduling, join_kubernetes, join_by_label, join_koordinator,
                             join_kai, join_yunikorn, join_kueue, join_godel}) {
      if (joins(marks, membership)) break;
    }
    decode_pod_topology(marks, membership);
  } catch (const UnreadableMark& error) {
    hold = Hold{WaitReason::gang, error.what()};
  }
  if (!membership.names_a_group()) return membership;
  for (const auto* key : {"jobset.sigs.k8s.io/replicatedjob-name", "training.kubeflow.org/replica-type"}) {
    if (membership.role.empty()) membership.role = marks.labels[key].view();
  }
  return membership;
}

}  // namespace troupe
