#include "adapters/codec/topology_marks.hpp"

#include <array>

#include "core/model/network.hpp"

namespace troupe {
namespace {

constexpr std::string_view podset_required = "kueue.x-k8s.io/podset-required-topology";
constexpr std::string_view podset_preferred = "kueue.x-k8s.io/podset-preferred-topology";
constexpr std::string_view slice_required = "kueue.x-k8s.io/podset-slice-required-topology";
constexpr std::string_view slice_size = "kueue.x-k8s.io/podset-slice-size";
constexpr std::string_view nested_slices = "kueue.x-k8s.io/podset-slice-required-topology-constraints";
constexpr std::string_view gather_spec = "gang.scheduling.koordinator.sh/network-topology-spec";

/// Gives `read` the annotation's JSON.
template <class Read>
void read_json_mark(std::string_view key, std::string_view text, TopologyRequest& request, Read read) {
  JsonParser parser;
  const auto json = parser.parse(text);
  if (!json) throw UnreadableMark{key, text, "is not JSON"};
  try {
    read(*json);
  } catch (const FieldError& error) {
    throw UnreadableMark{key, text, cat("has a fault: ", error.what())};
  }
  if (request.slices.size() > most_tiers) throw UnreadableMark{key, text, cat("has more than ", most_tiers, " layers")};
}

TopologyRequest request_of_kueue(const Field& annotations) {
  TopologyRequest request;
  const auto level = [&](std::string_view key) {
    const auto name = trimmed(annotations[key].view());
    if (name.empty()) throw UnreadableMark{key, name, "names no level"};
    return std::string{name};
  };
  if (annotations[podset_required]) request.required = {level(podset_required)};
  if (!annotations[podset_preferred].view().empty()) request.preferred = {level(podset_preferred)};
  if (annotations[slice_required])
    request.slices = {{level(slice_required), count_in_mark(slice_size, annotations[slice_size].view())}};
  if (!annotations[nested_slices]) return request;
  read_json_mark(nested_slices, annotations[nested_slices].view(), request, [&](const Field& list) {
    list.for_each([&](const Field& each) {
      request.slices.push_back({each["topology"].required_text(), each["size"].int32(0, 1)});
    });
  });
  return request;
}

TopologyRequest request_of_koordinator(std::string_view text) {
  TopologyRequest request{.is_for_whole_gang = true};
  read_json_mark(gather_spec, text, request, [&](const Field& spec) {
    spec["gatherStrategy"].for_each([&](const Field& rule) {
      const auto layer = rule["layer"].required_text();
      const bool must = rule["strategy"].choice<bool>({{"", false}, {"PreferGather", false}, {"MustGather", true}});
      (must ? request.required : request.preferred).push_back(layer);
      if (const auto size = rule["podCountMultiple"].int32(0, 0); size > 1) request.slices.push_back({layer, size});
    });
  });
  return request;
}

/// Volcano's controller copies these to the PodGroup that it makes for a pod.
std::optional<TopologyRequest> request_of_volcano(const Field& annotations) {
  constexpr std::string_view mode_key = "volcano.sh/network-topology-mode";
  constexpr std::string_view tier_key = "volcano.sh/network-topology-highest-tier";
  const auto mode = annotations[mode_key];
  const auto tier = annotations[tier_key];
  if (!mode && !tier) return std::nullopt;
  TopologyRequest request{.is_for_whole_gang = true};
  if (!tier || mode.view() == "soft") return request;
  const auto number = parse_integer(trimmed(tier.view()));
  if (!number || *number < 0 || *number > INT32_MAX) throw UnreadableMark{tier_key, tier.view(), "is not a tier"};
  request.highest_tier = static_cast<std::int32_t>(*number);
  return request;
}

std::optional<std::int32_t> index_in(std::string_view text) {
  const auto number = parse_integer(trimmed(text));
  return number >= 0 && number <= INT32_MAX ? std::optional{static_cast<std::int32_t>(*number)} : std::nullopt;
}

}  // namespace

bool asks_kueue_for_topology(const Field& annotations) {
  constexpr std::array keys{podset_required, podset_preferred, slice_required, nested_slices};
  return annotations && std::ranges::any_of(keys, [&](auto key) { return bool{annotations[key]}; }) &&
         !annotations["kueue.x-k8s.io/workload"];
}

void decode_pod_topology(const PodMarks& marks, Membership& says) {
  const auto& annotations = marks.annotations;
  if (!annotations) return;
  const auto gather = trimmed(annotations[gather_spec].view());
  if (asks_kueue_for_topology(annotations)) {
    if (!gather.empty()) throw UnreadableMark{gather_spec, gather, "cannot go with Kueue's topology annotations"};
    says.topology = request_of_kueue(annotations);
    says.pod_set = annotations["kueue.x-k8s.io/podset-group-name"].view();
  } else if (!gather.empty()) {
    says.topology = request_of_koordinator(gather);
  } else if (says.dialect->kind != Kind::pod_group) {
    says.topology = request_of_volcano(annotations);
  }
}

void decode_group_topology(const Field& object, PodGroup& group) {
  const auto text = trimmed(object["metadata"]["annotations"][gather_spec].view());
  try {
    if (!text.empty() && group.spec.root.topology)
      throw UnreadableMark{gather_spec, text, "cannot go with a topology in the spec"};
    if (!text.empty()) group.spec.root.topology = request_of_koordinator(text);
  } catch (const UnreadableMark& error) {
    group.spec.unreadable_mark = error.what();
    group.flaws.push_back({Flaw::Sort::invalid, error.what()});
  }
}

void decode_rank(const Field& metadata, Pod& pod) {
  constexpr std::string_view completion_index = "batch.kubernetes.io/job-completion-index";
  constexpr auto keys = std::to_array<std::string_view>(
      {"gang.scheduling.koordinator.sh/network-topology-index", "kueue.x-k8s.io/pod-group-pod-index",
       "volcano.sh/task-index", completion_index, "training.kubeflow.org/replica-index",
       "leaderworkerset.sigs.k8s.io/worker-index", "apps.kubernetes.io/pod-index"});
  auto best = keys.size();
  for (const auto* map : {"labels", "annotations"}) {
    metadata[map].for_each_member([&](std::string_view key, const Field& value) {
      if (!key.ends_with("-index")) return;
      const auto index = index_in(value.view());
      if (index && key == "jobset.sigs.k8s.io/job-index") pod.job_index = *index;
      const std::size_t place = std::ranges::find(keys, key) - keys.begin();
      if (!index || place >= best) return;
      best = place;
      pod.rank = *index;
    });
  }
  if (best < keys.size() && keys.at(best) != completion_index) pod.job_index = 0;
}

}  // namespace troupe
