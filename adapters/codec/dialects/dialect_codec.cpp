#include "adapters/codec/dialects/dialect_codec.hpp"

#include <nlohmann/json.hpp>

#include "adapters/codec/queue_codec.hpp"
#include "adapters/codec/unsupported_marks.hpp"

namespace troupe {
namespace {

Field max_wait_in(const Field& metadata) {
  const auto prefixed = metadata["annotations"]["volcano.sh/sla-waiting-time"];
  return prefixed ? prefixed : metadata["annotations"]["sla-waiting-time"];
}

std::optional<Duration> decode_max_wait(const Field& metadata) {
  const auto field = max_wait_in(metadata);
  const auto max_wait = field ? parse_duration(field.view()) : std::nullopt;
  return max_wait >= 0s ? max_wait : std::nullopt;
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
                          .max_wait = decode_max_wait(metadata),
                          .unsupported = unsupported_in_group(object)},
                 .status = {status["phase"].text(), status["running"].int32(), status["succeeded"].int32(),
                            status["failed"].int32(), status["conditions"].collect(decode_group_condition)}};
  group.spec.protection = decode_protection(metadata, &group.flaws);
  if (!group.spec.unsupported.empty()) group.flaws.push_back({true, unsupported_gang(group.spec.unsupported).message});
  if (const auto max_wait = max_wait_in(metadata); max_wait && !decode_max_wait(metadata)) {
    group.flaws.push_back({false, cat("sla-waiting-time ", in_quotes(max_wait.view()),
                                      " is not a duration such as 10m, so the default of 5m holds")});
  }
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
  Membership membership{.role = mark_of(metadata, "volcano.sh/task-spec").text(),
                        .queue = metadata["annotations"][annotation::queue_name].text(),
                        .protection = decode_protection(metadata),
                        .max_wait = decode_max_wait(metadata)};
  for (const auto* codec : dialect_codecs()) {
    membership.group = codec->group_of(pod);
    if (membership.group.empty()) continue;
    membership.dialect = codec->dialect;
    break;
  }
  return membership;
}

}  // namespace troupe
