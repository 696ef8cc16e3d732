#include "adapters/memory/timeline.hpp"

#include "adapters/codec/limits.hpp"
#include "adapters/memory/volume_controller.hpp"
#include "core/ledger/run_time.hpp"
#include "core/model/pod_life.hpp"
#include "core/placement/room.hpp"
#include "core/planning/gang_topology.hpp"

namespace troupe {
namespace {

std::string gang_key_of(const Pod& pod) {
  return GroupName{pod.membership->dialect, pod.ns, pod.membership->group}.key();
}

}  // namespace

Timeline::Timeline(EmbeddedCluster& cluster, const Items& items, WallTime start) : cluster_{cluster} {
  std::size_t pods = 0;
  absl::flat_hash_map<std::string, WallTime> claim_owners;
  for (const auto* item : items) {
    arrivals_.emplace_back(item->manifest->created.value_or(start), item);
    const auto* pod = as<Pod>(*item->object);
    if (!pod) continue;
    ++pods;
    if (pod->membership->names_a_group()) ++open_members_[gang_key_of(*pod)];
    if (item->workload && item->workload->completions) ++job_pods_[item->workload];
    if (!pod->devices->empty()) claim_owners[pod->uid] = arrivals_.back().first;
  }
  // A claim is a moment younger than the pod that it was made for, which would otherwise get a second one.
  for (auto& [date, item] : arrivals_) {
    const auto* claim = as<ResourceClaim>(*item->object);
    if (const auto owner = claim ? claim_owners.find(claim->owner_uid) : claim_owners.end();
        owner != claim_owners.end())
      date = owner->second;
  }
  for (const auto& [job, at_once] : job_pods_)
    pods += std::max<std::int64_t>(0, *job->completions - job->succeeded - at_once);
  if (pods > limits::pods)
    throw InputError{cat("with all completions of its Jobs, the input would have ", pods, " pods, above the limit of ",
                         limits::pods)};
  record_.pods.reserve(pods);
  std::ranges::stable_sort(arrivals_, {}, [](const auto& each) {
    return std::pair{each.first, kind_of(*each.second->object) == Kind::pod};
  });
}

WallTime Timeline::advance(WallTime now) {
  while (!ends_.empty() && ends_.begin()->first <= now) finish(*ends_.extract(ends_.begin()).mapped(), now);
  bool has_new_storage = false;
  for (; arrived_ < arrivals_.size() && arrivals_[arrived_].first <= now; ++arrived_) {
    const auto& item = *arrivals_[arrived_].second;
    const auto kind = kind_of(*item.object);
    has_new_storage |= kind == Kind::claim || kind == Kind::volume || kind == Kind::storage_class;
    kind == Kind::pod ? submit(item, std::get<Shared<Pod>>(*item.object), now) : create(item, now);
  }
  if (has_new_storage) settle_claims(cluster_.cache());
  return std::min(ends_.empty() ? WallTime::max() : ends_.begin()->first,
                  arrived_ == arrivals_.size() ? WallTime::max() : arrivals_[arrived_].first);
}

void Timeline::create(const Scenario::Item& item, WallTime now) {
  auto object = *item.object;
  if (const auto* known = as<PodGroup>(object)) {
    // Its pods have gone, so there is nothing to replay, and it would only hold its place in its queue.
    if (known->status != GroupStatus{} && !known->spec.root.min_children &&
        !open_members_.contains(GroupName{known->dialect, known->ns, known->name}.key()))
      return;
    auto group = *known;
    group.status = {};
    object = object_of(std::move(group));
  }
  if (const auto* known = as<ResourceClaim>(object);
      known && known->allocation && cluster_.claims().has_given_away(**known->allocation)) {
    auto claim = *known;
    claim.allocation.reset();
    claim.reserved_for.clear();
    claim.statuses.clear();
    object = Shared<ResourceClaim>{std::move(claim)};
  }
  if (const auto* node = std::get_if<Shared<Node>>(&object)) record_.nodes.emplace_back(now, *node);
  cluster_.apply({object});
  follow({object});
}

void Timeline::submit(const Scenario::Item& item, Shared<Pod> pod, WallTime now) {
  const bool keeps_its_node = !pod->node.empty() && !pod->finished && !pod->terminating &&
                              (belongs_to_its_node(*pod) || has_room_on_its_node(*pod));
  live_[pod->uid] = {record_.pods.size(), &item};
  record_.pods.push_back({.pod = pod, .submitted = now, .came_bound = keeps_its_node});
  if (keeps_its_node) {
    // It ran from its real start, though it holds its room from now.
    const auto started = pod->started == WallTime::max() ? now : std::max(now, pod->started);
    pod = start(*pod, started);
  } else if (!pod->needs_node() || !pod->unscheduled->empty() || !pod->nominated_node->empty()) {
    if (!pod->node.empty()) cluster_.claims().release(*pod);
    pod = as_submitted(*pod, pod->uid, pod->created);
  }
  cluster_.apply({cluster_.claims().serve(std::move(pod))});
}

/// As the kubelet checks before it starts a pod.
bool Timeline::has_room_on_its_node(const Pod& pod) const {
  const auto node = ledger_.nodes().find(pod.node);
  const auto is_allocated = [](const ResourceClaim* claim) { return claim->allocation.has_value(); };
  return node && std::ranges::all_of(cluster_.claims().claims_of(pod), is_allocated) &&
         has_room({pod, ledger_}, pod, *node, false);
}

Pod Timeline::start(Pod pod, WallTime now) {
  const Shared<Pod> running = as_running(std::move(pod), now);
  for (const auto* claim : cluster_.claims().claims_of(*running)) follow({Shared{*claim}});
  follow({running});
  const auto& record = *ledger_.find_pod(running->uid);
  const auto& [index, item] = live_.at(running->uid);
  auto& history = record_.pods[index];
  history.run = {now};
  history.charge = record.charge;
  history.node = running->node;
  note_queue(history, record);
  if (const auto end = RunTime{true_run_time(*item, record)}.end_from(now); end != WallTime::max())
    ends_.emplace(end, running);
  return *running;
}

Duration Timeline::true_run_time(const Scenario::Item& item, const PodRecord& record) const {
  const auto& given = *as<Pod>(*item.object);
  const auto limit = time_limit_of(record) ? run_time_of(ledger_, record).length : RunTime::endless;
  const auto ended = given.finished ? given.ended : given.gone_by;
  auto run_time = item.run_time;
  if (!run_time && ended != WallTime::max() && given.started <= ended)
    run_time = std::min<WallTime::duration>(ended - given.started, 24h * 365 * 50);
  // A pod that failed before it started took no time.
  if (!run_time && given.finished) run_time = 0s;
  return run_time && !given.membership->limits.deadline ? *run_time : std::min(run_time.value_or(limit), limit);
}

void Timeline::finish(const Pod& pod, WallTime now) {
  const auto* current = cluster_.current(pod);
  // An evicted pod goes at the end of its grace period.
  if (!current || current->terminating) return;
  note_span(ledger_.find_pod(pod.uid)->gang);
  auto done = as_succeeded(*current);
  done.ended = now;
  const Shared<Pod> last = std::move(done);
  cluster_.apply({last});
  cluster_.apply({last, true});
  follow({last, true});
  const auto [index, item] = live_.extract(pod.uid).mapped();
  record_.pods[index].run->to = now;

  const auto* job = item->workload;
  if (!job || !job->completions || job_pods_[job] >= *job->completions - job->succeeded) {
    release_group(pod);
    return;
  }
  auto next = as_submitted(pod, cat("replayed-", ++uids_made_), now);
  next.name = cat(job->name, "-", job_pods_[job]++);
  while (cluster_.cache().find(Kind::pod, next.full_name())) next.name += "-0";
  submit(*item, std::move(next), now);
}

void Timeline::note_gone(const Pod& pod, WallTime now) {
  follow({Shared{pod}, true});
  const auto live = live_.extract(pod.uid).mapped();
  auto& history = record_.pods[live.index];
  if (const auto run = std::exchange(history.run, std::nullopt)) history.lost.push_back({run->from, now});
  history.node.clear();
  if (!is_replaced(pod)) {
    history.message = "the pod was evicted, and nothing creates it again";
    return;
  }
  const Shared<Pod> again = as_submitted(pod, cat("replayed-", ++uids_made_), now);
  live_[again->uid] = live;
  cluster_.apply({cluster_.claims().serve(again)});
}

/// As it is before the first of its members ends.
void Timeline::note_span(const Gang* gang) {
  if (!gang || !gang->queue || record_.spans.contains(gang->key)) return;
  if (auto span = span_of(ledger_, *gang); !span.empty())
    record_.spans[gang->key] = {gang->queue->name, std::move(span)};
}

/// A PodGroup goes with its last pod, so that memory follows the live objects.
void Timeline::release_group(const Pod& pod) {
  const auto& says = *pod.membership;
  if (!says.names_a_group() || --open_members_[gang_key_of(pod)] > 0) return;
  open_members_.erase(gang_key_of(pod));
  const auto* group = ledger_.store().find_group({says.dialect, pod.ns, says.group});
  // A gang of gangs needs all its PodGroups to the end.
  if (!group || !group->spec.parent.name.empty() || !group->spec.bundle.empty() || !says.declared->bundle.empty())
    return;
  const ObjectChange removal{object_of(*group), true};
  cluster_.apply(removal);
  follow(removal);
}

void Timeline::follow(const ObjectChange& change) {
  Changes unheard;
  const auto* gone = change.removed ? as<Pod>(change.object) : nullptr;
  std::vector<Object> own_claims;
  for (const auto* claim : gone ? ledger_.claims().of(*gone) : ClaimUsage::States{}) {
    if (claim->object && claim->pods.size() == 1) own_claims.emplace_back(*claim->object);
  }
  for (auto& claim : own_claims) ledger_.apply(ObjectChange{std::move(claim), true}, unheard);
  ledger_.apply(change, unheard);
}

void Timeline::note_queue(ReplayRecord::PodHistory& history, const PodRecord& record) {
  if (record.gang) history.gang = names_.try_emplace(record.gang->key, record.gang->key).first->second;
  const auto* queue = Workload{record}.queue();
  if (queue) history.queue = names_.try_emplace(queue->name, queue->name).first->second;
}

ReplayRecord Timeline::take_record() {
  for (auto& [since, node] : record_.nodes) {
    auto whole = *node;
    whole.allocatable = ledger_.allocatable_of(ledger_.nodes().find(whole.name).value());
    node = std::move(whole);
  }
  for (const auto& [key, gang] : ledger_.queues().gangs()) note_span(&gang);
  for (const auto& object : cluster_.cache().list(Kind::pod)) {
    const auto& pod = *as<Pod>(object);
    if (!pod.node.empty()) continue;
    auto& history = record_.pods[live_.at(pod.uid).index];
    follow({object});
    note_queue(history, *ledger_.find_pod(pod.uid));
    history.message = cluster_.why_waiting(pod);
  }
  return std::move(record_);
}

}  // namespace troupe
