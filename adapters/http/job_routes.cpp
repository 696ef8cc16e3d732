#include <ranges>

#include "adapters/codec/view_codec.hpp"
#include "adapters/http/listing.hpp"

// Jobs, their pods, and the pods that were evicted.

namespace troupe {
namespace {

std::string_view state_name(RunState state) { return run_state_names.at(static_cast<std::size_t>(state)); }

struct JobCounts {
  std::array<std::size_t, run_state_names.size()> by_state{};
  std::int64_t waiting_pods = 0;
  std::int64_t running_pods = 0;
  double gpus_waiting = 0;
  double gpus_running = 0;

  void add(const JobRow& job) {
    ++by_state.at(static_cast<std::size_t>(job.state));
    waiting_pods += job.waiting;
    running_pods += job.running;
    gpus_waiting += static_cast<double>(job.gpus_waiting);
    gpus_running += static_cast<double>(job.gpus);
  }

  nlohmann::ordered_json encode() const {
    nlohmann::ordered_json counts;
    for (const auto state : {RunState::waiting, RunState::partial, RunState::running, RunState::finished})
      counts[std::string{state_name(state)}] = by_state.at(static_cast<std::size_t>(state));
    counts.update({{"waitingPods", waiting_pods},
                   {"runningPods", running_pods},
                   {"gpusWaiting", gpus_waiting / whole_device},
                   {"gpusRunning", gpus_running / whole_device}});
    return counts;
  }
};

/// A Queue or a quota, and those below it. Empty if no name is given.
absl::flat_hash_set<std::string> subtree_of(const std::string& name, const std::vector<ShareRow>& rows) {
  if (name.empty()) return {};
  absl::flat_hash_set<std::string> names{name};
  for (const auto& row : rows) {
    if (names.contains(row.parent)) names.insert(row.name);
  }
  return names;
}

nlohmann::ordered_json list_jobs(Listing& list) {
  constexpr auto states = std::to_array<std::string_view>({"waiting", "partial", "running", "finished"});
  const auto state = list.choice("state", states);
  const auto ns = list.parameter("namespace");
  const auto queues = subtree_of(list.parameter("queue"), list.view.queues);
  const auto quotas = subtree_of(list.parameter("quota"), list.view.quotas);
  const auto is_within = [](const auto& names, const std::string& name) {
    return names.empty() || names.contains(name);
  };
  const auto node = list.parameter("node");
  const auto is_on_node = [&](const PodRow& pod) { return pod.node == node && pod.state != RunState::finished; };
  const auto is_found = [&](const PodRow& pod) { return list.finds({pod.pod->name}); };
  std::vector<const JobRow*> rows;
  std::size_t total = 0;
  JobCounts counts;
  for (const auto& job : list.view.jobs) {
    if (!list.disclosure.sees(job.ns)) continue;
    ++total;
    if (!passes(ns, job.ns) || !is_within(queues, job.queue) || !is_within(quotas, job.quota)) continue;
    if (!node.empty() && std::ranges::none_of(job.pods, is_on_node)) continue;
    if (!list.finds({job.name.name, job.ns, job.queue, job.quota}) && std::ranges::none_of(job.pods, is_found))
      continue;
    counts.add(job);
    if (passes(state, state_name(job.state))) rows.push_back(&job);
  }
  auto page = list.page_of<JobRow>(
      std::move(rows), total,
      {{"line"},
       Listing::by<JobRow>("name", [](const JobRow& job) { return std::tie(job.name.name, job.ns); }),
       Listing::by<JobRow>("namespace", &JobRow::ns),
       Listing::by<JobRow>("queue", &JobRow::queue),
       Listing::by<JobRow>("priority", &JobRow::priority),
       {"age", [](const JobRow& a, const JobRow& b) { return a.created > b.created; }},
       Listing::by<JobRow>("gpus", [](const JobRow& job) { return saturating_add(job.gpus, job.gpus_waiting); }),
       Listing::by<JobRow>("start", [](const JobRow& job) { return job.start ? job.start->at : job.started; })},
      [&](const JobRow& job) { return encode_job_row(job, list.view.at); });
  page.update({{"counts", counts.encode()}, {"dryRun", list.view.is_dry_run}});
  return page;
}

nlohmann::ordered_json list_pods(Listing& list) {
  const auto ns = list.parameter("namespace");
  const auto node = list.parameter("node");
  const JobName wanted{list.parameter("kind"), list.parameter("name")};
  const auto is_wanted = [&](const PodRow& row) {
    if (!node.empty() && (row.node != node || row.state == RunState::finished)) return false;
    return wanted.name.empty() || (wanted.kind == "pod" && row.pod->name == wanted.name) || is_of_job(*row.pod, wanted);
  };
  std::vector<const PodRow*> rows;
  std::size_t total = 0;
  for (const auto& job : list.view.jobs) {
    if (!list.disclosure.sees(job.ns)) continue;
    total += job.pods.size();
    if (!passes(ns, job.ns)) continue;
    for (const auto& row : job.pods) {
      if (is_wanted(row) && list.finds({row.pod->name, job.ns, row.node})) rows.push_back(&row);
    }
  }
  // Shorter names first, so that worker-2 comes before worker-10.
  const auto by_name = [](const PodRow& row) {
    const auto& name = row.pod->name;
    return std::tuple{std::string_view{name}.substr(0, name.find_last_not_of("0123456789") + 1), name.size(),
                      std::string_view{name}, std::string_view{row.pod->ns}};
  };
  std::ranges::sort(rows, {}, [&](const PodRow* row) { return by_name(*row); });
  absl::flat_hash_map<std::string_view, std::string_view> racks;
  for (const auto& each : list.view.nodes) {
    if (!each.rack.empty()) racks[each.node->name] = each.rack;
  }
  return list.page_of<PodRow>(
      std::move(rows), total,
      {{"name"}, Listing::by<PodRow>("node", &PodRow::node), Listing::by<PodRow>("state", &PodRow::state)},
      [&](const PodRow& row) { return encode_pod_row(row, racks[row.node]); });
}

nlohmann::ordered_json list_evictions(Listing& list, const EvictionLog& log) {
  const auto ns = list.parameter("namespace");
  const auto queue = list.parameter("queue");
  const auto node = list.parameter("node");
  const auto cause = list.parameter("cause");
  std::vector<const EvictionRecord*> rows;
  std::size_t total = 0;
  WorkLost sum;
  for (const auto& each : std::views::reverse(log.records)) {
    const auto& victim = *each->victim;
    if (!list.disclosure.sees(victim.ns)) continue;
    ++total;
    if (!passes(ns, victim.ns) || !passes(queue, each->queue) || !passes(node, each->node) ||
        !passes(cause, each->reason))
      continue;
    // A search must not tell what a hidden name is.
    const auto& preemptor = *each->preemptor;
    const bool shows_preemptor = !preemptor.ns.empty() && list.disclosure.sees(preemptor.ns);
    if (!list.finds({victim.name, victim.ns, each->node, each->queue, shows_preemptor ? preemptor.name : ""})) continue;
    const auto lost = WorkLost::by(*each);
    sum = {sum.gpu_hours + lost.gpu_hours, sum.cpu_hours + lost.cpu_hours};
    rows.push_back(each.get());
  }
  const auto encode = [&](const EvictionRecord& record) {
    auto item = encode_eviction_record(record);
    if (!item["for"].is_null() && !list.disclosure.sees(record.preemptor->ns))
      item.update({{"for", nullptr}, {"forHidden", true}});
    return item;
  };
  auto page = list.page_of<EvictionRecord>(
      std::move(rows), total,
      {{"time"},
       Listing::by<EvictionRecord>("lost",
                                   [](const EvictionRecord& record) {
                                     const auto lost = WorkLost::by(record);
                                     return std::pair{lost.gpu_hours, lost.cpu_hours};
                                   }),
       Listing::by<EvictionRecord>("name", [](const EvictionRecord& record) { return std::tie(record.victim->name); })},
      encode);
  page.update(
      {{"counts", {{"pods", page["matched"]}, {"gpuHoursLost", sum.gpu_hours}, {"cpuHoursLost", sum.cpu_hours}}},
       {"since", format_time(log.since.value_or(list.view.at))}});
  return page;
}

}  // namespace

void add_job_routes(httplib::Server& server, Environment& environment, const std::shared_ptr<ViewCache>& views) {
  server.Get("/api/v1/jobs", [&environment, views](HttpIn request, HttpOut response) {
    Listing list{request, *views};
    auto page = list_jobs(list);
    page["binds"] = environment.binds.load();
    list.reply(std::move(page), response);
  });
  server.Get("/api/v1/pods", [views](HttpIn request, HttpOut response) {
    Listing list{request, *views};
    list.reply(list_pods(list), response);
  });
  server.Get("/api/v1/evictions", [&environment, views](HttpIn request, HttpOut response) {
    Listing list{request, *views};
    list.reply(list_evictions(list, environment.evictions.with([](const EvictionLog& log) { return log; })), response);
  });
}

}  // namespace troupe
