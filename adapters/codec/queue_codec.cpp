#include "adapters/codec/queue_codec.hpp"

#include <absl/strings/ascii.h>
#include <nlohmann/json.hpp>

#include "adapters/codec/decoder.hpp"
#include "adapters/codec/unsupported_marks.hpp"

namespace troupe {
namespace {

/// Negative quantities are left out.
Amounts decode_amounts(const Field& list) {
  ResourceList kept;
  list.for_each_member([&](std::string_view name, const Field& value) {
    if (value && !value.is_negative()) kept[name] = value.quantity();
  });
  return to_amounts(kept);
}

template <class Drop>
Amounts without(const Amounts& amounts, Drop drop) {
  Amounts kept;
  for (const auto& [name, amount] : amounts) {
    if (!drop(name, amount)) kept[name] = amount;
  }
  return kept;
}

WallTime creation_of(const Field& object) {
  return object["metadata"]["creationTimestamp"].time().value_or(WallTime{});
}

Field max_wait_in(const Field& metadata) {
  const auto prefixed = metadata["annotations"]["volcano.sh/sla-waiting-time"];
  return prefixed ? prefixed : metadata["annotations"]["sla-waiting-time"];
}

std::optional<Duration> decode_max_wait(const Field& metadata) {
  const auto field = max_wait_in(metadata);
  const auto max_wait = field ? parse_duration(field.view()) : std::nullopt;
  return max_wait >= 0s ? max_wait : std::nullopt;
}

/// Volcano's controllers add a pod's usage under these names, which nothing on a node has.
bool is_resource_quota_name(const std::string& name, std::int64_t /*amount*/) {
  return name.starts_with("count/") || name.starts_with("requests.") || name.starts_with("limits.");
}

GroupSpec decode_group_spec(const Field& object) {
  const auto spec = object["spec"];
  GroupSpec decoded{.min_member = std::max(1, spec["minMember"].int32()),
                    .min_resources = without(decode_amounts(spec["minResources"]), is_resource_quota_name),
                    .priority_class = spec["priorityClassName"].text(),
                    .max_wait = decode_max_wait(object["metadata"]).value_or(default_max_wait),
                    .unsupported = unsupported_in_group(object)};
  if (!spec["queue"].view().empty()) decoded.queue = spec["queue"].view();
  std::int64_t sum = 0;
  spec["minTaskMember"].for_each_member([&](std::string_view role, const Field& count) {
    if (count.int32() <= 0 || role.empty()) return;
    decoded.min_roles[role] = count.int32();
    sum += count.int32();
  });
  if (sum > decoded.min_member) decoded.min_roles = {};
  return decoded;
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

Queue decode_queue(const Field& object) {
  const auto spec = object["spec"];
  const auto status = object["status"];
  const auto is_unset = [](const std::string& name, std::int64_t amount) {
    return amount == 0 && (name == resource::cpu || name == resource::memory);
  };
  Queue queue{.created = creation_of(object),
              .spec = {.weight = std::max(1, spec["weight"].int32()),
                       .priority = spec["priority"].int32(),
                       .reclaimable = spec["reclaimable"].flag(true),
                       .capability = without(decode_amounts(spec["capability"]), is_unset),
                       .deserved = decode_amounts(spec["deserved"]),
                       .guarantee = decode_amounts(spec["guarantee"]["resource"])},
              .closed_by_parent = object["metadata"]["annotations"][annotation::closed_by_parent].view() == "true"};
  if (!spec["parent"].view().empty()) queue.spec.parent = spec["parent"].view();
  const auto* state = std::ranges::find(queue_state_names, status["state"].view());
  queue.state = state == queue_state_names.end() ? QueueState::unknown
                                                 : static_cast<QueueState>(state - queue_state_names.begin());
  for (std::size_t i = 0; i < gang_phase_fields.size(); ++i)
    queue.usage.groups[i] = status[gang_phase_fields.at(i)].int32();
  queue.usage.allocated =
      without(decode_amounts(status["allocated"]), [](const std::string&, std::int64_t amount) { return amount == 0; });
  return queue;
}

Group decode_group(const Field& object) {
  const auto status = object["status"];
  Group group{creation_of(object),
              decode_group_spec(object),
              {status["phase"].text(), status["running"].int32(), status["succeeded"].int32(), status["failed"].int32(),
               status["conditions"].collect(decode_group_condition)}};
  if (!group.spec.unsupported.empty()) group.flaws.push_back({true, unsupported_gang(group.spec.unsupported).message});
  if (object["spec"]["networkTopology"]["mode"].view() == "soft")
    group.flaws.push_back(
        {true, "troupe does not support a soft spec.networkTopology, and places the pods without it"});
  if (const auto max_wait = max_wait_in(object["metadata"]); max_wait && !decode_max_wait(object["metadata"])) {
    group.flaws.push_back({false, cat("sla-waiting-time ", in_quotes(max_wait.view()),
                                      " is not a duration such as 10m, so the default of 5m holds")});
  }
  return group;
}

Command decode_command(const Field& object) {
  const auto target = object["target"];
  const auto& queues = info_of(Kind::queue);
  const bool is_ours = target["apiVersion"].view() == queues.api_version && target["kind"].view() == queues.name &&
                       !object["metadata"]["deletionTimestamp"];
  return {
      .created = creation_of(object), .action = object["action"].text(), .queue = is_ours ? target["name"].text() : ""};
}

Membership decode_membership(const Field& metadata) {
  const auto annotations = metadata["annotations"];
  const auto labels = metadata["labels"];
  const auto either = [&](std::string_view key) { return (annotations[key] ? annotations[key] : labels[key]).text(); };
  const auto preemptable = absl::AsciiStrToLower(either("volcano.sh/preemptable"));
  return {.group = annotations["scheduling.k8s.io/group-name"].text(),
          .co_group = labels["scheduling.x-k8s.io/pod-group"].text(),
          .role = either("volcano.sh/task-spec"),
          .queue = annotations[annotation::queue_name].text(),
          .preemptable = preemptable != "false" && preemptable != "f" && preemptable != "0",
          .max_wait = decode_max_wait(metadata)};
}

nlohmann::json encode_status(const Object& object) {
  if (const auto* queue = as<Queue>(object)) {
    nlohmann::json status{{"state", name_of(queue->state)}, {"allocated", nlohmann::json::object()}};
    for (std::size_t i = 0; i < gang_phase_fields.size(); ++i)
      status[std::string{gang_phase_fields.at(i)}] = queue->usage.groups[i];
    for (const auto& [name, amount] : queue->usage.allocated)
      status["allocated"][name] = amount == 0 ? nlohmann::json{} : nlohmann::json(amount_text(name, amount));
    return status;
  }
  const auto& [phase, running, succeeded, failed, conditions] = group_in(object)->status;
  nlohmann::json status{{"phase", phase}, {"running", running}, {"succeeded", succeeded}, {"failed", failed}};
  for (const auto& each : conditions) {
    auto& condition = status["conditions"].emplace_back(nlohmann::json{{"type", each.type},
                                                                       {"status", each.status},
                                                                       {"reason", each.reason},
                                                                       {"message", each.message},
                                                                       {"transitionID", each.transition_id}});
    if (!each.transition_time.empty()) condition["lastTransitionTime"] = each.transition_time;
  }
  return status;
}

}  // namespace troupe
