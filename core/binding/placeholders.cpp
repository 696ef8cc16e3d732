#include "core/binding/placeholders.hpp"

namespace troupe {

struct Placeholders::Role {
  /// Null if no member declares it any more.
  const RoleTemplate* wanted = nullptr;
  /// Real members that wait, are placed or have succeeded.
  std::int32_t members = 0;
  std::vector<const PodRecord*> unnominated;
  /// Those that wait come first.
  std::vector<const PodRecord*> placeholders;
};

struct Placeholders::Census {
  std::map<std::string, Role> roles;
  Duration timeout{};
  /// A real member that waits or is placed, or null.
  const Pod* model = nullptr;
  WallTime first_bind = WallTime::max();
};

void Placeholders::note(const Changes& changes) {
  for (const auto& key : changes.workloads) {
    const auto* gang = ledger_.queues().find(key);
    const bool declares_roles = gang && !gang->dialect->has_pod_groups() && !gang->spec.roles.empty();
    if (declares_roles || (!most_members_.empty() && most_members_.contains(key))) unreviewed_.insert(key);
  }
}

std::vector<LogEntry> Placeholders::review(WallTime now) {
  std::vector<LogEntry> entries;
  for (const auto& uid : std::exchange(evicted_, {})) {
    if (const auto* record = ledger_.find_pod(uid)) entries.emplace_back(ObjectChange{record->pod, true});
  }
  while (next() <= now) unreviewed_.insert(deadlines_.extract(deadlines_.begin()).value().second);
  for (const auto& key : std::exchange(unreviewed_, {})) {
    const auto* gang = ledger_.queues().find(key);
    gang ? review(*gang, now, entries) : void(most_members_.erase(key));
  }
  return entries;
}

Placeholders::Census Placeholders::census_of(const Gang& gang, WallTime now) const {
  Census census;
  auto& [roles, timeout, model, first_bind] = census;
  for (const auto& each : gang.declarations) {
    timeout = std::max(timeout, each.says->declared->placeholder_timeout);
    for (const auto& role : each.says->declared->roles) {
      if (role.min == gang.spec.roles.get(role.role)) roles[role.role].wanted = &role;
    }
  }
  std::vector<const PodRecord*> records;
  records.reserve(gang.waiting.size() + gang.placed.size());
  for (const auto* pod : gang.waiting) records.push_back(ledger_.find_pod(pod->uid));
  std::ranges::copy(gang.placed_in_order(), std::back_inserter(records));

  for (const auto* record : records) {
    const auto& pod = *record->pod;
    auto& role = roles[pod.membership->role];
    if (pod.is_placeholder) {
      role.placeholders.push_back(record);
      continue;
    }
    ++role.members;
    model = model ? model : &pod;
    if (record->state == PodState::waiting) role.unnominated.push_back(record);
    if (record->is_placed()) first_bind = std::min({first_bind, pod.bound, pod.started, now});
  }
  for (const auto* record : gang.finished)
    roles[record->pod->membership->role].members += record->pod->phase == PodPhase::succeeded ? 1 : 0;

  return census;
}

void Placeholders::review(const Gang& gang, WallTime now, std::vector<LogEntry>& entries) {
  const auto [roles, timeout, model, first_bind] = census_of(gang, now);
  const bool has_started = first_bind != WallTime::max();
  const auto deadline =
      has_started && times_out_ ? first_bind + std::chrono::ceil<WallTime::duration>(timeout) : WallTime::max();
  auto& most_members = most_members_[gang.key];
  FlatMap<std::int32_t> excused;
  for (const auto& [name, role] : roles) {
    const auto min = role.wanted ? role.wanted->min : 0;
    most_members[name] =
        std::max(has_started ? most_members.get(name) : 0, role.members + gang.succeeded_gone.get(name));
    const auto wanted = model && now < deadline ? std::max(0, min - most_members[name]) : 0;
    // A gang that has not started holds nothing, as after a bind that failed.
    const bool must_let_go = !has_started && std::ranges::any_of(role.placeholders, &PodRecord::is_placed);
    const auto kept = must_let_go ? 0 : std::min(wanted, static_cast<std::int32_t>(role.placeholders.size()));
    remove(role, role.placeholders.size() - kept, !must_let_go, entries);
    if (wanted > kept && !must_let_go) add(gang, *model, role, wanted - kept, entries);
    if (wanted > 0 && deadline != WallTime::max()) deadlines_.emplace(deadline, gang.key);
    const auto missing = min - role.members - gang.succeeded_gone.get(name) - wanted;
    if (has_started && gang.marked == 0 && missing > 0) excused[name] = missing;
  }
  if (excused != gang.excused) entries.emplace_back(Excused{gang.key, std::move(excused)});
}

void Placeholders::add(const Gang& gang, const Pod& model, const Role& role, std::int32_t count,
                       std::vector<LogEntry>& entries) const {
  const auto& wanted = *role.wanted;
  const auto& says = *model.membership;
  auto labels = *wanted.labels;
  if (const auto* quota = model.labels->find(quota_key::name)) labels[quota_key::name] = *quota;
  Pod pod{.ns = gang.ns,
          .labels = std::move(labels),
          .created = model.created,
          .scheduler_name = model.scheduler_name,
          .demand = wanted.demand,
          .constraints = wanted.constraints,
          .priority = model.priority,
          .grace_seconds = 0,
          .never_preempts = model.never_preempts,
          .is_placeholder = true,
          .membership =
              Membership{.group = says.group, .dialect = says.dialect, .role = wanted.role, .limits = says.limits}};
  for (std::int32_t index = 0; count > 0; ++index) {
    pod.name = cat(gang.name, "-", wanted.role, "-placeholder-", index);
    pod.uid = cat(gang.key, "/", wanted.role, "/", index);
    if (ledger_.find_pod(pod.uid)) continue;
    entries.emplace_back(ObjectChange{Shared{pod}});
    --count;
  }
}

void Placeholders::remove(const Role& role, std::size_t count, bool hands_over, std::vector<LogEntry>& entries) const {
  auto heir = hands_over ? role.unnominated.begin() : role.unnominated.end();
  for (const auto* record : std::span{role.placeholders}.first(count)) {
    entries.emplace_back(ObjectChange{record->pod, true});
    if (const auto row = record->row ? record->row : record->nominated; row && heir != role.unnominated.end())
      entries.emplace_back(Nomination{(*heir++)->pod->uid, ledger_.nodes().name(*row)});
  }
}

}  // namespace troupe
