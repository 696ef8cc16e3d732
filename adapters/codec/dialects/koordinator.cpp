#include "adapters/codec/dialects/dialect_codec.hpp"
#include "adapters/codec/topology_marks.hpp"
#include "core/model/names.hpp"

// Koordinator's gangs: its PodGroup, and its marks that need none.

namespace troupe {
namespace {

constexpr std::string_view bundle_key = "gang.scheduling.koordinator.sh/groups";
constexpr std::size_t most_bundled_groups = 1000;

/// Sorted. Throws UnreadableMark.
std::vector<std::string> decode_bundle(std::string_view text) {
  if (trimmed(text).empty()) return {};
  const auto list = nlohmann::json::parse(text, nullptr, false);
  const auto is_full_name = [](const nlohmann::json& entry) {
    const std::string_view name = entry.is_string() ? entry.get_ref<const std::string&>() : std::string_view{};
    const auto slash = name.find('/');
    return slash != std::string_view::npos && is_object_name(name.substr(0, slash)) && slash + 1 < name.size() &&
           name.find_first_of("/+", slash + 1) == std::string_view::npos;
  };
  if (!list.is_array() || list.size() > most_bundled_groups ||
      !std::all_of(list.begin(), list.end(), is_full_name))  // NOLINT(modernize-use-ranges): JSON is no range
    throw UnreadableMark{bundle_key, text, cat("is not a JSON list of up to ", most_bundled_groups, " namespace/name")};
  const auto names = list.get<std::set<std::string>>();
  return {names.begin(), names.end()};
}

PodGroup decode_koordinator_group(const Field& object) {
  auto group = decode_coscheduling_group(object);
  const auto annotations = object["metadata"]["annotations"];
  group.status.scheduled = object["status"]["scheduled"].int32();
  try {
    group.spec.bundle = decode_bundle(annotations[bundle_key].view());
  } catch (const UnreadableMark& error) {
    group.spec.unreadable_mark = error.what();
    group.flaws.push_back({Flaw::Sort::invalid, error.what()});
  }
  decode_group_topology(object, group);
  return group;
}

GroupStatus next_koordinator_status(const PodGroup& group, const GangState& state, WallTime date) {
  auto status = next_coscheduling_status(group, state, date);
  status.scheduled = state.placed + state.succeeded;
  return status;
}

nlohmann::json encode_koordinator_status(const GroupStatus& status) {
  auto json = encode_common_status(status);
  json["scheduled"] = status.scheduled;
  return json;
}

}  // namespace

const DialectCodec& koordinator_group_codec() {
  static const DialectCodec codec{.dialect = Dialect{.name = "koordinator",
                                                     .kind = Kind::koordinator_group,
                                                     .needs_free_resources = true,
                                                     .min_field = "minMember"},
                                  .decode = decode_koordinator_group,
                                  .next_status = next_koordinator_status,
                                  .encode = encode_koordinator_status,
                                  .has_status_subresource = false};
  return codec;
}

bool join_koordinator(const PodMarks& marks, Membership& says) {
  static const Shared<Dialect> by_marks{{.name = "koordinator marks"}};
  constexpr std::string_view annotated_name = "gang.scheduling.koordinator.sh/name";
  constexpr std::string_view annotated_min = "gang.scheduling.koordinator.sh/min-available";
  constexpr std::string_view labelled_min = "pod-group.scheduling.sigs.k8s.io/min-available";
  auto name = marks.labels["pod-group.scheduling.sigs.k8s.io"].view();
  const bool has_pod_group = !name.empty();
  if (name.empty()) name = marks.annotations[annotated_name].view();
  const bool is_labelled = name.empty();
  if (is_labelled) name = marks.labels["pod-group.scheduling.sigs.k8s.io/name"].view();
  if (name.empty()) {
    for (const auto key : {annotated_min, bundle_key}) {
      if (const auto value = marks.annotations[key])
        throw UnreadableMark{key, value.view(), cat("needs ", annotated_name, " beside it")};
    }
    return false;
  }
  DeclaredGang declared{.bundle = decode_bundle(marks.annotations[bundle_key].view()),
                        .min_key = std::string{is_labelled ? labelled_min : annotated_min}};
  for (const auto key : {annotated_min, labelled_min}) {
    if (const auto value = marks.label_or_annotation(key); !value.empty() && !has_pod_group)
      declared.min = std::max(declared.min, count_in_mark(key, value));
  }
  says.group = name;
  says.dialect = has_pod_group ? koordinator_group_codec().dialect : by_marks;
  says.declared = std::move(declared);
  return true;
}

}  // namespace troupe
