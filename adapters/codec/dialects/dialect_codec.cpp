#include "adapters/codec/dialects/dialect_codec.hpp"

#include <nlohmann/json.hpp>

#include "adapters/codec/queue_codec.hpp"
#include "adapters/codec/unsupported_marks.hpp"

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
    flaws.push_back({false, cat(max_exec_time, " ", in_quotes(text), " is not a number of seconds, and is ignored")});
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
          each["transitionID"].text()};
}

}  // namespace

PodGroup decode_common_fields(const Field& object) {
  const auto metadata = object["metadata"];
  const auto status = object["status"];
  PodGroup group{.created = creation_of(object),
                 .spec = {.root = {.min = std::max(1, object["spec"]["minMember"].int32())},
                          .min_resources = decode_min_resources(object["spec"]["minResources"]),
                          .unsupported = unsupported_in_group(object)},
                 .status = {status["phase"].text(), status["running"].int32(), status["succeeded"].int32(),
                            status["failed"].int32(), status["conditions"].collect(decode_group_condition)}};
  group.spec.max_wait = decode_max_wait(metadata, group.flaws);
  group.spec.time_limit = decode_time_limit(metadata, group.flaws);
  group.spec.protection = decode_protection(metadata, group.flaws);
  if (!group.spec.unsupported.empty()) group.flaws.push_back({true, unsupported_gang(group.spec.unsupported).message});
  return group;
}

nlohmann::json encode_common_status(const GroupStatus& status) {
  nlohmann::json json{
      {"phase", status.phase}, {"running", status.running}, {"succeeded", status.succeeded}, {"failed", status.failed}};
  for (const auto& each : status.conditions) {
    auto& condition = json["conditions"].emplace_back(nlohmann::json{{"type", each.type},
                                                                     {"status", each.status},
                                                                     {"reason", each.reason},
                                                                     {"message", each.message},
                                                                     {"transitionID", each.transition_id}});
    if (!each.transition_time.empty()) condition["lastTransitionTime"] = each.transition_time;
  }
  return json;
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

Membership decode_membership(const Field& pod) {
  const auto metadata = pod["metadata"];
  std::vector<Flaw> flaws;
  Membership membership{.role = mark_of(metadata, "volcano.sh/task-spec").text(),
                        .queue = metadata["annotations"][annotation::queue_name].text(),
                        .protection = decode_protection(metadata, flaws),
                        .max_wait = decode_max_wait(metadata, flaws),
                        .limits = decode_time_limits(pod, flaws)};
  for (auto& flaw : flaws) membership.flaws.push_back(std::move(flaw.message));
  for (const auto* codec : dialect_codecs()) {
    membership.group = codec->group_of(pod);
    if (membership.group.empty()) continue;
    membership.dialect = codec->dialect;
    break;
  }
  return membership;
}

}  // namespace troupe
