#include "core/explain/cluster_view.hpp"

#include "core/planning/blocker.hpp"
#include "core/status/queue_reporter.hpp"
#include "core/status/quota_reports.hpp"

namespace troupe {
namespace {

RunState run_state_of(const PodRecord& record) {
  if (record.pod->finished) return RunState::finished;
  if (record.pod->terminating) return RunState::leaving;
  return record.row ? RunState::running : RunState::waiting;
}

PodRow pod_row_of(const Ledger& ledger, const PodRecord& record) {
  PodRow row{record.pod, run_state_of(record), record.row ? ledger.nodes().name(*record.row) : record.pod->node};
  if (!record.pod->finished) row.gpus = gpus_in(record.row ? record.charged() : record.pod->demand->wanted());
  for (const auto* claim : record.row&& record.charge ? ledger.claims().of(*record.pod) : ClaimUsage::States{}) {
    if (claim->allocation()) row.allocations.push_back(*claim->allocation());
  }
  return row;
}

Shared<Unscheduled> why_it_waits(const Ledger& ledger, const PodRecord& record) {
  static const Shared<Unscheduled> gated{{"SchedulingGated", "it has scheduling gates"}};
  static const Shared<Unscheduled> untried{{"NotTriedYet", "it has not been tried yet"}};
  const auto& pod = *record.pod;
  if (!record.served) return Unscheduled{"OtherScheduler", cat("it names the scheduler ", *pod.scheduler_name)};
  if (record.watched->gated) return gated;
  if (pod.gated) return Unscheduled{"WaitingForClaim", ledger.device_demands().missing_claim_of(pod)};
  return pod.unscheduled->empty() ? untried : pod.unscheduled;
}

/// Depth first, by name.
template <class Node, class MakeRow>
std::vector<ShareRow> tree_rows(std::vector<const Node*> tops, MakeRow make_row) {
  std::vector<ShareRow> rows;
  std::vector<std::tuple<const Node*, int, std::string>> left;
  const auto push = [&](std::vector<const Node*> nodes, int depth, const std::string& parent) {
    std::ranges::sort(nodes, std::greater{}, &Node::name);
    for (const auto* node : nodes) left.emplace_back(node, depth, parent);
  };
  for (push(std::move(tops), 0, ""); !left.empty();) {
    const auto [node, depth, parent] = left.back();
    left.pop_back();
    auto& row = rows.emplace_back(make_row(*node));
    std::tie(row.name, row.parent, row.depth) = std::tie(node->name, parent, depth);
    push({node->children.begin(), node->children.end()}, depth + 1, node->name);
  }
  return rows;
}

/// `demand` stops at each capability, and would hide that a queue wants more than it may have.
void add_wanted(const QueueNode& queue, Resources& wanted) {
  wanted.add(queue.own_demand);
  for (const auto* child : queue.children) add_wanted(*child, wanted);
}

std::vector<ShareRow> queue_rows(const Ledger& ledger) {
  auto& tree = ledger.queues().tree();
  tree.update_shares();
  return tree_rows<QueueNode>({tree.root().children.begin(), tree.root().children.end()}, [&](const QueueNode& queue) {
    auto report = report_on(tree, queue);
    Resources wanted;
    add_wanted(queue, wanted);
    return ShareRow{.state = queue.exists() || queue.name == default_queue ? name_of(queue.object->state) : "not found",
                    .used = std::move(report.used),
                    .demand = tree.names().amounts_of(wanted),
                    .share = std::move(report.fair),
                    .limit = queue.object->spec.capability};
  });
}

std::vector<ShareRow> quota_rows(const QuotaUsage& usage) {
  if (!usage.tree()) return {};
  return tree_rows<QuotaNode>(usage.tree()->uppermost(), [&](const QuotaNode& quota) {
    const auto figures = figures_of(usage, quota);
    const auto figure = [&](Figure which) { return figures.at(static_cast<std::size_t>(which)); };
    return ShareRow{.ns = quota.object->ns,
                    .state = quota.attached ? "Open" : "detached",
                    .used = figure(Figure::used),
                    .demand = figure(Figure::request),
                    .share = figure(usage.has_runtime(quota) ? Figure::runtime : Figure::used),
                    .limit = quota.object->spec.max};
  });
}

std::vector<JobRow> job_rows(const Ledger& ledger, const Forecast& forecast) {
  absl::flat_hash_map<std::pair<std::string_view, JobName>, absl::InlinedVector<const PodRecord*, 1>> members;
  ledger.for_each_pod([&](const PodRecord& record) {
    if (!record.pod->is_placeholder) members[{record.pod->ns, job_of(*record.pod)}].push_back(&record);
  });
  std::vector<JobRow> rows;
  rows.reserve(members.size());
  for (const auto& [key, pods] : members) rows.push_back(job_row_of(ledger, key.second, pods, forecast));
  // Operators create no pods until their PodGroup is admitted.
  for (const auto& [key, gang] : ledger.queues().gangs()) {
    if (gang.members == 0 && gang.defined && gang.phase() != GangPhase::completed)
      rows.push_back(job_row_of(ledger, gang));
  }
  std::ranges::sort(rows, {}, [](const JobRow& row) {
    return std::tuple<RunState, std::int64_t, WallTime, const std::string&, const JobName&>{
        row.state, -std::int64_t{row.priority}, row.created, row.ns, row.name};
  });
  return rows;
}

}  // namespace

std::int64_t gpus_in(const Amounts& charged) {
  std::int64_t gpus = 0;
  std::int64_t of_classes = 0;
  for (const auto& [name, amount] : charged) {
    if (name.ends_with("/gpu") && !name.starts_with("deviceclass/") && unit_of(name) > 1)
      gpus = saturating_add(gpus, amount);
    // A class need not serve an extended resource. Its devices are GPUs if they have memory.
    if (name.starts_with("deviceclass/") && charged.contains("memory." + name))
      of_classes = saturating_add(of_classes, amount);
  }
  return gpus > 0 ? gpus : of_classes;
}

const PodRecord& speaker_of(std::span<const PodRecord* const> pods) {
  // Members that fit are only told that their gang is not ready.
  const auto rank = [](const PodRecord* each) {
    return std::tuple{run_state_of(*each), each->pod->unscheduled->message.starts_with(gang_not_ready)};
  };
  return **std::ranges::min_element(pods, [&](const PodRecord* a, const PodRecord* b) {
    return rank(a) != rank(b) ? rank(a) < rank(b) : MemberOrder{}(a->pod.get(), b->pod.get());
  });
}

JobRow job_row_of(const Ledger& ledger, JobName name, std::span<const PodRecord* const> pods,
                  const Forecast& forecast) {
  const auto& speaker = speaker_of(pods);
  JobRow job{speaker.pod->ns, std::move(name)};
  job.pods.reserve(pods.size());
  for (const auto* record : pods) {
    const auto& row = job.pods.emplace_back(pod_row_of(ledger, *record));
    job.created = std::min(job.created, row.pod->created);
    job.started = std::min({job.started, row.pod->started, row.pod->bound});
    if (row.state == RunState::finished) continue;
    const bool waits = row.state == RunState::waiting;
    ++(waits ? job.waiting : job.running);
    auto& gpus = waits ? job.gpus_waiting : job.gpus;
    gpus = saturating_add(gpus, row.gpus);
  }
  if (job.running > 0) job.state = RunState::running;
  if (job.waiting > 0) job.state = job.running > 0 ? RunState::partial : RunState::waiting;
  const Workload workload{speaker};
  job.priority = workload.priority();
  if (workload.queue()) job.queue = workload.queue()->name;
  if (speaker.gang && speaker.gang->defined) job.min_member = speaker.gang->spec.root.min;
  if (const auto* quota = ledger.quotas().home_of(*speaker.pod)) job.quota = quota->name;
  if (job.waiting > 0) job.why = why_it_waits(ledger, speaker);
  if (const auto* start = job.waiting > 0 ? forecast.start_of(speaker.pod->uid) : nullptr) job.start = *start;
  return job;
}

JobRow job_row_of(const Ledger& ledger, const Gang& gang) {
  JobRow job{.ns = gang.ns,
             .name = {"podgroup", gang.name},
             .state = gang.phase() == GangPhase::completed ? RunState::finished : RunState::waiting,
             .queue = gang.queue ? gang.queue->name : "",
             .priority = gang.priority(),
             .min_member = gang.spec.root.min,
             .created = gang.created,
             .gpus_waiting = gpus_in(gang.spec.min_resources)};
  const auto blocker = job.state == RunState::waiting ? blocker_before_nodes(ledger, Workload{gang}) : std::nullopt;
  if (const auto hold = blocker ? condition_for(ledger, Workload{gang}, *blocker) : Hold{}; !hold.message.empty())
    job.why = Unscheduled{std::string{name_of(hold.reason)}, hold.message};
  return job;
}

absl::flat_hash_set<std::string> namespaces_in(const Ledger& ledger) {
  absl::flat_hash_set<std::string> names;
  ledger.store().for_each<Namespace>([&](const Namespace& each) { names.insert(each.name); });
  ledger.store().for_each<Quota>([&](const Quota& each) { names.insert(each.ns); });
  ledger.store().for_each<ResourceClaim>([&](const ResourceClaim& each) { names.insert(each.ns); });
  ledger.for_each_pod([&](const PodRecord& record) { names.insert(record.pod->ns); });
  for (const auto& [key, gang] : ledger.queues().gangs()) names.insert(gang.ns);
  return names;
}

ClusterView ClusterView::of(const Ledger& ledger, const Profiles& profiles, const Forecast& forecast, WallTime now) {
  return {now,
          profiles.config().dry_run,
          job_rows(ledger, forecast),
          node_rows_of(ledger),
          queue_rows(ledger),
          quota_rows(ledger.quotas()),
          namespaces_in(ledger)};
}

}  // namespace troupe
