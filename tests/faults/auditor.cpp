#include "tests/faults/auditor.hpp"

#include "tests/faults/tenants.hpp"

namespace troupe::test {
namespace {

constexpr std::int64_t unlimited = 1'000'000;
/// Longer than faults delay one of a gang's writes behind the others, in all but the rarest cases.
constexpr Duration writes_take = 30s;

/// Whole cores, as a number or as text. 0 if absent.
std::int64_t cores_at(const Json& object, const char* pointer) {
  const auto value = object.value(Json::json_pointer{pointer}, Json(0));
  return value.is_string() ? std::stol(value.get<std::string>()) : value.get<std::int64_t>();
}

std::int64_t cores_asked_by(const Json& pod) { return cores_at(pod, "/spec/containers/0/resources/requests/cpu"); }
std::string node_in(const Json& pod) { return text_at(pod, "/spec/nodeName"); }
std::string group_of(const Json& pod) { return text_at(pod, "/metadata/annotations/scheduling.k8s.io~1group-name"); }
std::string quota_of(const Json& pod) { return text_at(pod, "/metadata/labels/quota.scheduling.koordinator.sh~1name"); }
std::string queue_of(const Json& pod) {
  return group_of(pod).empty() ? "" : cat("queue", 1 + (group_of(pod).back() % 2));
}
WallTime created_at(const Json& object) { return parse_time(text_at(object, "/metadata/creationTimestamp")).value(); }
bool is_leaving(const Json& pod) { return pod["metadata"].contains("deletionTimestamp"); }
bool is_running(const Json& pod) { return !node_in(pod).empty() && !is_leaving(pod); }

bool is_marked_with_gang(const Json& pod) {
  return std::ranges::any_of(pod.value("/status/conditions"_json_pointer, Json::array()), [](const Json& each) {
    return text_at(each, "/message").ends_with("with its whole gang");
  });
}

}  // namespace

void Auditor::follow(bool is_rebuilding) {
  const auto& history = server_.history(Kind::pod);
  if (is_rebuilding) rebuilt_at_ = server_.date;
  for (; pod_changes_read_ < history.size(); ++pod_changes_read_) {
    const auto& [version, name, pod, line] = history[pod_changes_read_];
    if (!pod.is_null()) {
      auto& horizon = horizons_[pod["metadata"]["uid"]];
      for (const auto kind : {Kind::node, Kind::queue, Kind::quota, Kind::pod_group})
        horizon.emplace(kind, network_.told(kind));
      if (is_leaving(pod)) victims_.insert(name);
    }
    const auto group = server_.all(Kind::pod_group).find(name.substr(0, name.find('-')));
    const bool was_victim = pod.is_null() && victims_.erase(name) > 0;
    if (group == server_.all(Kind::pod_group).end()) continue;
    auto& gang = gangs_[group->second["metadata"]["uid"]];
    if (pod.is_null() || !node_in(pod).empty()) gang.changed_at = server_.date;
    const auto ends_its_group = [&](const auto& later) {
      return later.version > version && later.name == group->first && later.object.is_null();
    };
    gang.is_excused |=
        pod.is_null() && !was_victim && std::ranges::none_of(server_.history(Kind::pod_group), ends_its_group);
  }
  for (auto& [uid, gang] : gangs_) gang.is_excused |= abs(gang.changed_at - rebuilt_at_) < writes_take;
}

void Auditor::check_bind(const Json& pod) {
  const auto node = node_in(pod);
  const auto room = highest_limit(Kind::node, node, pod, [](const Json& each) {
    return each.is_null() || each.value("/spec/unschedulable"_json_pointer, false)
               ? 0
               : cores_at(each, "/status/allocatable/cpu");
  });
  insist(cores_of([&](const Json& each) { return node_in(each) == node; }) <= room, name_in(pod), " over-commits ",
         node);
  const auto check_tenant = [&](Kind kind, auto tenant_of, const char* limit, std::int64_t if_absent) {
    const auto name = tenant_of(pod);
    if (name.empty()) return;
    const auto most = highest_limit(kind, name, pod, [&](const Json& each) {
      if (each.is_null()) return if_absent;
      return each.contains(Json::json_pointer{limit}) ? cores_at(each, limit) : unlimited;
    });
    insist(cores_of([&](const Json& each) { return tenant_of(each) == name && !is_leaving(each); }) <= most,
           name_in(pod), " over-commits ", name);
  };
  check_tenant(Kind::queue, queue_of, "/spec/capability/cpu", 0);
  check_tenant(Kind::quota, quota_of, "/spec/max/cpu", unlimited);

  if (const auto group = server_.all(Kind::pod_group).find(group_of(pod));
      group != server_.all(Kind::pod_group).end()) {
    const auto slack = [](const Json& each) {
      return each.is_null() ? 0 : unlimited - each["spec"]["minMember"].get<std::int64_t>();
    };
    auto& minimum = gangs_[group->second["metadata"]["uid"]].minimum;
    minimum = std::min(minimum, unlimited - highest_limit(Kind::pod_group, group->first, pod, slack));
  }

  if (requires_a_rack(group_of(pod))) check_rack(pod);
  const auto app = text_at(pod, "/metadata/labels/app");
  insist(app.empty() || cores_of([&](const Json& each) {
                          return node_in(each) == node && text_at(each, "/metadata/labels/app") == app && each != pod;
                        }) == 0,
         name_in(pod), " shares ", node, " with its own app");
}

std::set<std::string> Auditor::racks_of(const Json& pod) const {
  const auto horizon = horizons_.at(pod["metadata"]["uid"]).at(Kind::node);
  std::set<std::string> racks;
  for (const auto& change : server_.history(Kind::node)) {
    if (change.name != node_in(pod)) continue;
    if (change.version <= horizon) racks.clear();
    racks.insert(change.object.is_null() ? "" : text_at(change.object, "/metadata/labels/rack"));
  }
  return racks;
}

/// The others may have been split by a change of network, so one of them is enough.
void Auditor::check_rack(const Json& pod) const {
  const auto own = racks_of(pod);
  bool has_others = false;
  for (const auto& [name, other] : server_.all(Kind::pod)) {
    if (group_of(other) != group_of(pod) || !is_running(other) || name == name_in(pod)) continue;
    const auto theirs = racks_of(other);
    if (theirs.contains("") || std::ranges::find_first_of(own, theirs) != own.end()) return;
    has_others = true;
  }
  insist(!has_others, name_in(pod), " is bound outside the rack of its gang");
}

void Auditor::check_write(const std::string& identity, const HttpRequest& request, KindSet listed) const {
  const auto& lease = server_.lease();
  insist(text_at(lease, "/spec/holderIdentity") == identity &&
             server_.date < parse_time(text_at(lease, "/spec/renewTime")).value() +
                                std::chrono::seconds{lease["spec"]["leaseDurationSeconds"].get<int>()},
         identity, " writes ", request.path, " without the Lease");
  constexpr KindSet needed = bit_of(Kind::node) | bit_of(Kind::pod);
  insist(!request.path.ends_with("/binding") || (listed & needed) == needed, identity, " binds before it has listed");

  const auto target = ApiServer::Target::of(request.path);
  if (!target.kind || !target.name.starts_with("foreign")) return;
  // A PodGroup without pods belongs to no scheduler, and troupe may not have seen a new pod yet.
  const bool is_known = std::ranges::any_of(server_.all(Kind::pod), [&](const auto& entry) {
    return group_of(entry.second) == target.name && server_.date > created_at(entry.second) + writes_take;
  });
  insist(target.kind->kind == Kind::pod_group && !is_known, identity, " writes ", request.path,
         ", which is another scheduler's");
}

void Auditor::check_eviction(const Json& pod, bool is_delete) {
  insist(!server_.guards || !is_guarded(pod), name_in(pod), " is marked, though it cannot be deleted");
  if (!is_delete || !is_marked_with_gang(pod)) return;
  for (const auto& [name, other] : server_.all(Kind::pod)) {
    if (group_of(other) == group_of(pod) && is_running(other) && is_marked_with_gang(other))
      left_behind_.insert(other["metadata"]["uid"]);
  }
}

std::int64_t Auditor::running_in(std::string_view group) const {
  return std::ranges::count_if(server_.all(Kind::pod), [&](const auto& entry) {
    return group_of(entry.second) == group && is_running(entry.second);
  });
}

void Auditor::check_evictions() const {
  for (const auto& [name, pod] : server_.all(Kind::pod)) {
    insist(!node_in(pod).empty() || text_at(pod, "/status/nominatedNodeName").empty(), name,
           " is still nominated, and has not been bound");
    const auto group = server_.all(Kind::pod_group).find(group_of(pod));
    if (!is_running(pod) || !left_behind_.contains(pod["metadata"]["uid"]) ||
        group == server_.all(Kind::pod_group).end())
      continue;
    insist(running_in(group->first) >= group->second["spec"]["minMember"], name,
           " is left over from a gang that was evicted");
  }
}

void Auditor::check_gangs() const {
  for (const auto& [name, group] : server_.all(Kind::pod_group)) {
    const auto placed = running_in(name_in(group));
    if (placed == 0) continue;
    const auto& gang = gangs_.at(group["metadata"]["uid"]);
    insist(placed >= gang.minimum || gang.is_excused, name, " runs below its minimum");
  }
}

void Auditor::check_books(const Ledger& ledger) const {
  std::size_t pods = 0;
  ledger.for_each_pod([&](const PodRecord&) { ++pods; });
  insist(pods == server_.all(Kind::pod).size() && ledger.assumed_count() == 0 && ledger.leaving().empty(),
         "the ledger has other pods than the server");
  insist(ledger.nodes().count() == server_.all(Kind::node).size(), "the ledger has other nodes than the server");
  const auto used_by = [&](auto owner_of, const std::string& name) {
    return cores_of([&](const Json& pod) { return owner_of(pod) == name; });
  };
  const auto column = ledger.nodes().resources().column("cpu");
  for (const auto& [name, node] : server_.all(Kind::node)) {
    insist(column.used[ledger.nodes().find(name).value()] == 1000 * used_by(node_in, name), "the ledger miscounts ",
           name);
  }
  for (const auto& [name, queue] : server_.all(Kind::queue)) {
    const auto placed_in = [](const Json& pod) { return is_leaving(pod) ? "" : queue_of(pod); };
    insist(!name.starts_with("queue") || cores_at(queue, "/status/allocated/cpu") == used_by(placed_in, name),
           "the status of ", name, " is wrong: ", queue.dump());
  }
  for (const auto& [name, quota] : server_.all(Kind::quota)) {
    insist(!name.starts_with("quota") || cores_at(quota, "/status/used/cpu") == used_by(quota_of, name),
           "the status of ", name, " is wrong: ", quota.dump());
  }
  for (const auto& [name, pod] : server_.all(Kind::pod))
    insist(!node_in(pod).empty() || pod.contains("status") || is_foreign(pod), name, " is not told why it waits");
}

void Auditor::check_shares(const Ledger& ledger) const {
  std::int64_t offered = 0;
  std::int64_t idle = 0;
  for (const auto& [name, node] : server_.all(Kind::node)) {
    const auto cores = cores_at(node, "/status/allocatable/cpu");
    offered += 1000 * cores;
    if (node.value("/spec/unschedulable"_json_pointer, false)) continue;
    idle +=
        1000 * (cores - cores_of([&](const Json& pod) { return node_in(pod) == name_in(node) && !is_leaving(pod); }));
  }
  const auto& queues = ledger.queues().tree();
  const auto cpu = queues.names().id_of("cpu");
  auto free = queues.total()[cpu];
  for (const auto& [name, queue] : queues.nodes()) free -= queue.own_placed[cpu];
  insist(free == idle, "the queues miscount what is free");

  std::map<std::string, std::int64_t> requested;
  for (const auto& [name, pod] : server_.all(Kind::pod)) requested[quota_of(pod)] += 1000 * cores_asked_by(pod);
  for (const auto& quota : ledger.quotas().tree()->nodes()) {
    const auto meter = std::ranges::find(quota.dimensions, "cpu", &QuotaResource::resource);
    if (meter == quota.dimensions.end()) continue;
    insist(!quota.is_top() || meter->total == offered, "the quotas miscount the nodes");
    insist(!quota.name.starts_with("quota") || meter->request() == requested[quota.name], "the request of ", quota.name,
           " is wrong");
  }
}

void Auditor::check_all_run() const {
  for (const auto& [name, pod] : server_.all(Kind::pod))
    insist(!node_in(pod).empty() || is_foreign(pod), name,
           " waits though there is room: ", pod.value("status", Json{}).dump());
}

std::int64_t Auditor::cores_of(const std::function<bool(const Json&)>& counts) const {
  std::int64_t sum = 0;
  for (const auto& [name, pod] : server_.all(Kind::pod)) {
    if (pod["spec"].contains("nodeName") && counts(pod)) sum += cores_asked_by(pod);
  }
  return sum;
}

std::int64_t Auditor::highest_limit(Kind kind, const std::string& name, const Json& pod,
                                    const std::function<std::int64_t(const Json&)>& limit_in) const {
  const auto horizon = horizons_.at(pod["metadata"]["uid"]).at(kind);
  auto highest = limit_in(Json{});
  for (const auto& change : server_.history(kind)) {
    if (change.name == name) highest = std::max(change.version <= horizon ? 0 : highest, limit_in(change.object));
  }
  return highest;
}

}  // namespace troupe::test
