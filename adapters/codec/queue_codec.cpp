#include "adapters/codec/queue_codec.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "adapters/codec/decoder.hpp"
#include "adapters/codec/dialects/dialect_codec.hpp"

namespace troupe {
namespace {

template <class Drop>
Amounts without(const Amounts& amounts, Drop drop) {
  Amounts kept;
  for (const auto& [name, amount] : amounts) {
    if (!drop(name, amount)) kept[name] = amount;
  }
  return kept;
}

NodeGroups decode_node_groups(const Field& groups) {
  return {groups["requiredDuringSchedulingIgnoredDuringExecution"].texts(),
          groups["preferredDuringSchedulingIgnoredDuringExecution"].texts()};
}

std::optional<std::vector<std::string>> decode_namespaces(const Field& list) {
  if (!list) return std::nullopt;
  const std::set<std::string> names = absl::StrSplit(list.text(), absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty{});
  return std::vector(names.begin(), names.end());
}

std::optional<Duration> decode_duration(const Field& mark, std::string_view key, Duration least,
                                        std::vector<Flaw>& flaws) {
  const auto text = trimmed(mark.view());
  const auto duration = text.empty() ? std::nullopt : parse_duration(text);
  if (duration >= least) return duration;
  if (!text.empty())
    flaws.push_back(
        {Flaw::Sort::invalid, cat(key, " ", in_quotes(text), " is not a duration such as 10m, and is ignored")});
  return std::nullopt;
}

DecayedUse decode_decayed_use(std::string_view text, std::vector<Flaw>& flaws) {
  if (text.empty()) return {};
  const auto json = nlohmann::json::parse(text, nullptr, false);
  const auto part = [&](const char* key) { return json.is_object() ? json.value(key, nlohmann::json{}) : nullptr; };
  bool is_valid = true;
  const auto amounts = [&](const nlohmann::json& map) {
    FlatMap<double> read;
    is_valid &= map.is_object();
    for (const auto& [name, amount] : map.items()) {
      is_valid &= amount.is_number() && amount >= 0 && amount <= static_cast<double>(max_amount);
      if (is_valid) read[name] = amount;
    }
    return read;
  };
  const auto at = part("at").is_string() ? parse_time(part("at").get<std::string>()) : std::nullopt;
  DecayedUse use{at.value_or(WallTime{}), amounts(part("average")), amounts(part("current"))};
  if (at && is_valid) return use;
  flaws.push_back({Flaw::Sort::invalid,
                   cat(annotation::decayed_use, " is not as troupe wrote it, so the queue's past use is forgotten")});
  return {};
}

}  // namespace

Field mark_of(const Field& metadata, std::string_view key) {
  const auto annotated = metadata["annotations"][key];
  return annotated ? annotated : metadata["labels"][key];
}

std::optional<Duration> decode_max_wait(const Field& metadata, std::vector<Flaw>& flaws) {
  const auto prefixed = metadata["annotations"]["volcano.sh/sla-waiting-time"];
  return decode_duration(prefixed ? prefixed : metadata["annotations"]["sla-waiting-time"], "sla-waiting-time", 0s,
                         flaws);
}

std::optional<Duration> decode_time_limit(const Field& metadata, std::vector<Flaw>& flaws) {
  return decode_duration(metadata["annotations"][annotation::time_limit], annotation::time_limit, 1us, flaws);
}

Protection decode_protection(const Field& metadata, std::vector<Flaw>& flaws) {
  constexpr std::string_view cooldown = "volcano.sh/cooldown-time";
  const auto preemptable = absl::AsciiStrToLower(mark_of(metadata, "volcano.sh/preemptable").text());
  return {preemptable != "false" && preemptable != "f" && preemptable != "0",
          decode_duration(mark_of(metadata, cooldown), cooldown, 0s, flaws).value_or(0s)};
}

Amounts decode_amounts(const Field& list) {
  ResourceList kept;
  list.for_each_member([&](std::string_view name, const Field& value) {
    if (value && !value.is_negative()) kept[name] = value.quantity();
  });
  return to_amounts(kept);
}

Queue decode_queue(const Field& object) {
  const auto spec = object["spec"];
  const auto status = object["status"];
  const auto annotations = object["metadata"]["annotations"];
  const auto is_unset = [](const std::string& name, std::int64_t amount) {
    return amount == 0 && (name == resource::cpu || name == resource::memory);
  };
  Queue queue{.created = creation_of(object),
              .spec = {.weight = std::max(1, spec["weight"].int32()),
                       .priority = spec["priority"].int32(),
                       .reclaimable = spec["reclaimable"].flag(true),
                       .capability = without(decode_amounts(spec["capability"]), is_unset),
                       .deserved = decode_amounts(spec["deserved"]),
                       .guarantee = decode_amounts(spec["guarantee"]["resource"]),
                       .affinity = decode_node_groups(spec["affinity"]["nodeGroupAffinity"]),
                       .anti_affinity = decode_node_groups(spec["affinity"]["nodeGroupAntiAffinity"]),
                       .namespaces = decode_namespaces(annotations[annotation::namespaces])},
              .closed_by_parent = annotations[annotation::closed_by_parent].view() == "true"};
  queue.spec.cooldown = decode_protection(object["metadata"], queue.flaws).cooldown;
  queue.spec.max_wait = decode_max_wait(object["metadata"], queue.flaws);
  queue.spec.time_limit = decode_time_limit(object["metadata"], queue.flaws);
  queue.spec.usage_half_life =
      decode_duration(annotations[annotation::usage_half_life], annotation::usage_half_life, 1s, queue.flaws);
  queue.decayed_use = decode_decayed_use(annotations[annotation::decayed_use].view(), queue.flaws);
  const auto order = trimmed(annotations[annotation::order].view());
  queue.spec.is_shortest_first = order == "shortest-first";
  if (!order.empty() && !queue.spec.is_shortest_first)
    queue.flaws.push_back(
        {Flaw::Sort::invalid, cat(annotation::order, " ", in_quotes(order), " is not shortest-first, and is ignored")});
  // The hierarchy "root" alone says nothing.
  if (annotations["volcano.sh/hierarchy"].view().find('/') != std::string_view::npos ||
      annotations["volcano.sh/hierarchy-weights"].view().find('/') != std::string_view::npos)
    queue.flaws.push_back(
        {Flaw::Sort::unsupported,
         "troupe does not read the annotations volcano.sh/hierarchy: use spec.parent and spec.weight"});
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

PriorityLevel decode_priority_class(const Field& object) {
  return {.value = object["value"].int32(), .never_preempts = object["preemptionPolicy"].view() == "Never"};
}

Command decode_command(const Field& object) {
  const auto target = object["target"];
  const auto& queues = info_of(Kind::queue);
  const bool is_ours = target["apiVersion"].view() == queues.api_version && target["kind"].view() == queues.name &&
                       !object["metadata"]["deletionTimestamp"];
  return {
      .created = creation_of(object), .action = object["action"].text(), .queue = is_ours ? target["name"].text() : ""};
}

nlohmann::json encode_annotations(const Queue& before, const Queue& after) {
  auto annotations = nlohmann::json::object();
  if (after.closed_by_parent != before.closed_by_parent)
    annotations[std::string{annotation::closed_by_parent}] = after.closed_by_parent ? "true" : "false";
  if (const auto& [at, average, current] = after.decayed_use; after.decayed_use != before.decayed_use) {
    annotations[std::string{annotation::decayed_use}] = nlohmann::json{
        {"at", format_micro_time(at)},
        {"average", std::map(average.begin(), average.end())},
        {"current",
         std::map(current.begin(), current.end())}}.dump();
  }
  return annotations;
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
  const auto& group = *as<PodGroup>(object);
  return codec_of(group.dialect->kind).encode(group.status);
}

}  // namespace troupe
