#include "adapters/codec/view_codec.hpp"

#include <ranges>
#include <set>

#include "core/explain/start_text.hpp"

namespace troupe {
namespace {

using Item = nlohmann::ordered_json;

constexpr std::size_t longest_message = 1000;
/// Of one item's resources, devices or taints.
constexpr std::size_t most_listed = 16;

Item time_or_null(WallTime time) {
  return time == WallTime::max() || time == WallTime{} ? Item(nullptr) : Item(format_time(time));
}

Item amount_item(std::string_view resource, std::int64_t amount) {
  return {{"value", static_cast<double>(amount) / static_cast<double>(unit_of(resource))},
          {"text", amount_text(resource, amount)}};
}

Item job_item(const JobName& job) { return {{"kind", job.kind}, {"name", job.name}}; }

/// GPUs first, then cpu and memory.
std::vector<std::string> resources_of(const ShareRow& row) {
  std::set<std::pair<int, std::string>> ranked;
  for (const auto* list : {&row.used, &row.demand, &row.share, &row.limit}) {
    for (const auto& [name, amount] : *list) {
      if (name == resource::pods || amount == 0 || amount >= max_amount / 2000) continue;
      const int rank = name == resource::cpu || name == resource::memory ? 1 : 2;
      ranked.emplace(gpus_in({{name, amount}}) > 0 ? 0 : rank, name);
    }
  }
  std::vector<std::string> names;
  for (const auto& [rank, name] : ranked | std::views::take(most_listed)) names.push_back(name);
  return names;
}

}  // namespace

WorkLost WorkLost::by(const EvictionRecord& record) {
  const auto hours = std::chrono::duration<double, std::ratio<3600>>{record.ran_for()}.count();
  return {hours * gpu_count(gpus_in(record.charged)),
          hours * static_cast<double>(record.charged.get(resource::cpu)) / static_cast<double>(unit_of(resource::cpu))};
}

Item encode_job_row(const JobRow& job, WallTime now) {
  absl::flat_hash_set<std::string_view> nodes;
  for (const auto& each : job.pods) {
    if (each.state != RunState::finished && !each.node.empty()) nodes.insert(each.node);
  }
  return {{"namespace", job.ns},
          {"kind", job.name.kind},
          {"name", job.name.name},
          {"state", run_state_names.at(static_cast<std::size_t>(job.state))},
          {"queue", job.queue},
          {"quota", job.quota},
          {"priority", job.priority},
          {"scheduler", job.pods.empty() ? "" : *job.pods.front().pod->scheduler_name},
          {"created", time_or_null(job.created)},
          {"started", time_or_null(job.started)},
          {"pods",
           {{"waiting", job.waiting},
            {"running", job.running},
            {"finished", std::ssize(job.pods) - job.waiting - job.running}}},
          {"minMember", job.min_member},
          {"gpus", gpu_count(job.gpus)},
          {"gpusWaiting", gpu_count(job.gpus_waiting)},
          {"nodes", nodes.size()},
          {"reason", job.why->reason},
          {"message", truncated(job.why->message, longest_message)},
          {"expectedStart", job.start ? time_or_null(job.start->at) : nullptr},
          {"basis", job.start ? Item(job.start->basis()) : nullptr},
          {"outlook", job.start ? start_text(*job.start, now) : ""}};
}

Item encode_pod_row(const PodRow& row, std::string_view rack) {
  const auto& pod = *row.pod;
  auto devices = Item::array();
  for (const auto& allocation : row.allocations) {
    for (const auto& each : allocation->results | std::views::take(most_listed - devices.size()))
      devices.push_back(cat(each.pool, "/", each.device));
  }
  return {{"namespace", pod.ns},
          {"name", pod.name},
          {"job", job_item(job_of(pod))},
          {"state", run_state_names.at(static_cast<std::size_t>(row.state))},
          {"node", row.node},
          {"rack", rack},
          {"gpus", gpu_count(row.gpus)},
          {"devices", devices},
          {"started", time_or_null(std::min(pod.started, pod.bound))},
          {"message", row.state == RunState::waiting ? truncated(pod.unscheduled->message, longest_message) : ""}};
}

Item encode_node_row(const NodeRow& row) {
  auto taints = Item::array();
  for (const auto& taint : row.node->taints | std::views::take(most_listed)) taints.push_back(taint.key);
  auto free = Item::array();
  for (const auto each : row.gpus_free) free.push_back(gpu_count(each));
  const auto use_of = [&](std::string_view name, std::int64_t used) {
    return Item{{"used", amount_item(name, used)}, {"total", amount_item(name, row.node->allocatable.get(name))}};
  };
  return {{"name", row.node->name},
          {"rack", row.rack},
          {"model", row.model},
          {"state", node_state_names.at(static_cast<std::size_t>(row.state))},
          {"taints", taints},
          {"gpus", gpu_count(row.gpus)},
          {"freeGpus", gpu_count(row.free_gpus)},
          {"gpuFree", free},
          {"pods", row.pods},
          {"cpu", use_of(resource::cpu, row.cpu_used)},
          {"memory", use_of(resource::memory, row.memory_used)}};
}

Item encode_share_row(const ShareRow& row) {
  auto resources = Item::array();
  for (const auto& name : resources_of(row)) {
    // Koordinator spells "no limit" as a huge amount.
    const bool is_limited = row.limit.contains(name) && row.limit.get(name) < max_amount / 2000;
    resources.push_back({{"name", name},
                         {"used", amount_item(name, row.used.get(name))},
                         {"demand", amount_item(name, row.demand.get(name))},
                         {"share", amount_item(name, row.share.get(name))},
                         {"limit", is_limited ? amount_item(name, row.limit.get(name)) : nullptr}});
  }
  return {{"name", row.name},   {"namespace", row.ns}, {"parent", row.parent},
          {"depth", row.depth}, {"state", row.state},  {"resources", resources}};
}

Item encode_use_history(const ShareRow& row, const UseHistory::Series& series) {
  auto history = Item::array();
  for (const auto& name : resources_of(row)) {
    const auto found = series.find(name);
    if (found == series.end()) continue;
    auto points = Item::array();
    for (const auto& [at, used, share] : found->second)
      points.push_back(Item::array({at.time_since_epoch() / 1s, used, share}));
    history.push_back({{"resource", name}, {"points", std::move(points)}});
  }
  return history;
}

Item encode_eviction_record(const EvictionRecord& record) {
  const auto& preemptor = *record.preemptor;
  const auto lost = WorkLost::by(record);
  Item item{{"at", format_time(record.at)},
            {"namespace", record.victim->ns},
            {"name", record.victim->name},
            {"job", job_item(job_of(*record.victim))},
            {"queue", record.queue},
            {"node", record.node},
            {"cause", record.reason},
            {"why", truncated(record.message, longest_message)},
            {"for", nullptr},
            {"ranSeconds", record.ran_for() / 1s},
            {"gpus", gpu_count(gpus_in(record.charged))},
            {"gpuHoursLost", lost.gpu_hours},
            {"cpuHoursLost", lost.cpu_hours}};
  if (!preemptor.name.empty()) {
    item["for"] = {{"namespace", preemptor.ns}};
    item["for"].update(job_item(job_of(preemptor)));
  }
  return item;
}

}  // namespace troupe
