#include "adapters/codec/unsupported_marks.hpp"

namespace troupe {
namespace {

constexpr std::string_view koordinator_bundle = "gang.scheduling.koordinator.sh/groups";

void add_present(const Field& map, std::span<const std::string_view> keys, std::vector<std::string_view>& found) {
  if (map) std::ranges::copy_if(keys, std::back_inserter(found), [&](auto key) { return !map[key].view().empty(); });
}

}  // namespace

std::optional<Hold> hold_by_marks(const Field& object, const PodSpec& read) {
  if (read.membership.dialect->name.starts_with("koordinator") ||
      object["metadata"]["annotations"][koordinator_bundle].view().empty())
    return std::nullopt;
  return unsupported_gang(std::string{koordinator_bundle});
}

void mark_unsupported(PodGroup& group, std::string_view key) {
  auto& keys = group.spec.unsupported;
  if (keys.find(key) != std::string::npos) return;
  keys += cat(keys.empty() ? "" : ", ", key);
  group.flaws.push_back({Flaw::Sort::unsupported, unsupported_gang(std::string{key}).message});
}

void refuse_bundle(const Field& object, PodGroup& group) {
  if (!object["metadata"]["annotations"][koordinator_bundle].view().empty())
    mark_unsupported(group, koordinator_bundle);
}

std::vector<std::string_view> ignored_marks(const Field& object) {
  constexpr auto keys = std::to_array<std::string_view>(
      {"volcano.sh/jdb-min-available", "volcano.sh/jdb-max-unavailable", "volcano.sh/revocable-zone",
       "volcano.sh/numa-topology-policy", "volcano.sh/task-topology-affinity", "volcano.sh/task-topology-anti-affinity",
       "volcano.sh/task-priority", "scheduling.koordinator.sh/reservation-affinity",
       "scheduling.koordinator.sh/resource-spec", "scheduling.koordinator.sh/numa-topology-spec",
       "scheduling.koordinator.sh/device-allocate-hint"});
  std::vector<std::string_view> found;
  for (const auto* map : {"annotations", "labels"}) add_present(object["metadata"][map], keys, found);
  return found;
}

}  // namespace troupe
