#include "adapters/kube/switch_check.hpp"

#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "adapters/codec/dialects/dialect_codec.hpp"
#include "adapters/kube/access_reviews.hpp"

namespace troupe {
namespace {

struct Permission {
  std::string verb;
  std::string_view group;
  std::string_view resource;
  std::string_view subresource;
  /// What happens without it.
  std::string loss;
  bool is_required = true;
  std::string ns;
  std::string name;
};

void add_permissions_for(const KindInfo& info, std::int32_t kubernetes_version, std::vector<Permission>& all) {
  const auto add = [&](const char* verb, std::string_view subresource, std::string loss) {
    all.push_back({verb, info.group(), info.plural, subresource, std::move(loss), info.kind != Kind::job});
  };
  for (const auto* verb : {"list", "watch"})
    add(verb, "", std::string{info.if_hidden.empty() ? "troupe cannot start" : info.if_hidden});
  if ((bit_of(info.kind) & group_kinds) != 0)
    add("patch", codec_of(info.kind).has_status_subresource ? "status" : "", "their status is not written");
  if (info.kind == Kind::volume || info.kind == Kind::claim)
    add("patch", "", "pods whose volumes are not bound yet stay pending");
  if (info.kind == Kind::queue) {
    add("get", "", "Commands are not carried out");
    add("patch", "", "Queues are not closed with their parents");
    add("patch", "status", "their status is not written");
  }
  if (info.kind == Kind::resource_claim) {
    add("patch", "", "pods with ResourceClaims stay pending");
    add("patch", "status", "pods with ResourceClaims stay pending");
    for (const auto& [verb, part] : {std::pair{"get", ""}, {"update", ""}, {"update", "status"}})
      add(verb, part, "some claims with opaque parameters cannot be written");
    // kube-scheduler's own role has these only where their features are on.
    for (const auto* verb : {"create", "delete"})
      all.push_back({verb, info.group(), info.plural, "", "no DeviceClass can serve an extended resource", false});
    if (kubernetes_version >= 36) add("patch", "binding", "pods with ResourceClaims stay pending");
  }
  if (info.kind == Kind::command) add("delete", "", "Commands are carried out again and again");
  if (info.kind == Kind::quota) {
    add("patch", "", "their figures are not written");
    all.push_back({"create", "", "pods", "eviction", "no quota gets back what it has lent"});
  }
}

std::vector<Permission> needed_permissions(const SchedulerConfig& config, KindSet served,
                                           std::int32_t kubernetes_version) {
  std::vector<Permission> all{
      {"create", "", "pods", "binding", "no pod is bound"},
      {"get", "", "pods", "", "a bind whose reply is lost is never settled"},
      {"patch", "", "pods", "status", "pods do not say why they wait"},
      {"delete", "", "pods", "", "nothing is evicted"},
      {"patch", "", "pods", "", "Volcano's queue-allocation gate is not lifted, and no result annotations are written",
       false},
      {"create", "events.k8s.io", "events", "", "no events are written", false},
      {"create", "authentication.k8s.io", "tokenreviews", "", "users cannot ask troupe with their own tokens", false},
      {"create", "authorization.k8s.io", "subjectaccessreviews", "", "users cannot ask troupe with their own tokens",
       false}};
  const bool has_queues = config.controllers.queues && (served & queue_usage_kinds) == queue_usage_kinds;
  if (!has_queues) served &= ~queue_kinds;
  if (!config.controllers.queues) served &= ~kinds_of(Feature::gangs);
  if (!config.controllers.commands) served &= ~bit_of(Kind::command);
  if (!config.controllers.quota) served &= ~quota_kinds;
  if (!config.controllers.pods) served &= ~device_kinds;
  for_each_kind(served, [&](Kind kind) { add_permissions_for(info_of(kind), kubernetes_version, all); });
  if (const auto& election = config.election; election.enabled) {
    for (const std::string verb : {"create", "get", "update"})
      all.push_back({verb, "coordination.k8s.io", "leases", "", "troupe never leads", true, election.ns,
                     verb == "create" ? "" : election.name});
  }
  return all;
}

bool is_allowed(ApiSession& api, const std::string& user, const Permission& permission) {
  nlohmann::json spec;
  if (!user.empty()) {
    spec = {{"user", user}, {"groups", nlohmann::json::array({"system:authenticated"})}};
    if (const std::vector<std::string> parts = absl::StrSplit(user, ':');
        parts.size() == 4 && parts[1] == "serviceaccount")
      spec["groups"].insert(spec["groups"].end(), {"system:serviceaccounts", "system:serviceaccounts:" + parts[2]});
  }
  const auto reply =
      api.send(access_review_request(std::move(spec), {permission.verb, permission.group, permission.resource,
                                                       permission.subresource, permission.ns, permission.name}));
  JsonParser parser;
  const auto review = reply.ok() ? parser.parse(reply.body) : std::nullopt;
  if (!review) throw std::runtime_error{cat("cannot ask about permissions: ", describe_failure(reply))};
  return (*review)["status"]["allowed"].flag();
}

struct KnownScheduler {
  std::string_view title;
  /// What its pods' `schedulerName` usually is.
  std::string_view serves;
  std::string_view lease;
  /// Its own pods have this as their label `app`, `koord-app` or `component`, or their names begin with it.
  std::string_view app;
  /// Kinds that it writes, as troupe would.
  KindSet writes = 0;
};

constexpr auto known_schedulers = std::to_array<KnownScheduler>({
    {"kube-scheduler", "default-scheduler", "kube-scheduler", "kube-scheduler"},
    {"Volcano's scheduler", volcano_scheduler, volcano_scheduler, "volcano-scheduler", bit_of(Kind::queue)},
    {"Koordinator's scheduler", koordinator_scheduler, koordinator_scheduler, koordinator_scheduler,
     bit_of(Kind::quota)},
    {"KAI's scheduler", "kai-scheduler", "kai-scheduler", "kai-scheduler"},
    {"YuniKorn", "yunikorn", "", "yunikorn-scheduler"},
    {"Gödel's scheduler", "godel-scheduler", "", "godel-scheduler"},
    {"scheduler-plugins' scheduler", "scheduler-plugins-scheduler", "", "scheduler-plugins-scheduler"},
});

/// The Lease, if somebody holds one of that name.
std::string live_lease(ApiSession& api, std::string_view name, WallTime now) {
  const auto reply = api.send(
      {.path = cat(collection_path("coordination.k8s.io/v1", "leases"), "?fieldSelector=metadata.name%3D", name)});
  JsonParser parser;
  const auto list = reply.ok() ? parser.parse(reply.body) : std::nullopt;
  std::string found;
  if (!list) return found;
  (*list)["items"].for_each([&](const Field& lease) {
    const auto spec = lease["spec"];
    const auto ends = spec["renewTime"].time().value_or(WallTime{}) + (spec["leaseDurationSeconds"].int32() * 1s);
    if (!spec["holderIdentity"].view().empty() && ends > now)
      found = cat("lease ", lease["metadata"]["namespace"].view(), "/", name);
  });
  return found;
}

void report_scheduler(const KnownScheduler& other, const std::string& sign, const SchedulerConfig& config,
                      SwitchFindings& findings) {
  const auto add = [&](bool is_unsafe, std::string_view problem, std::string advice) {
    findings.add(SwitchFindings::Area::schedulers, is_unsafe, sign, cat(other.title, " is running", problem),
                 std::move(advice));
  };
  const bool serves_same = std::ranges::count(config.profiles, other.serves, &ProfileConfig::name) +
                               std::ranges::count(config.aliases, other.serves) >
                           0;
  const bool writes_same = (other.writes == bit_of(Kind::queue) && config.controllers.queues) ||
                           (other.writes == bit_of(Kind::quota) && config.controllers.quota);
  if (serves_same && config.election.enabled && config.election.name == other.lease) {
    add(false, ", and troupe would wait for its Lease", "Start troupe, and then stop it.");
  } else if (serves_same) {
    add(true, cat(", and takes the pods that name ", other.serves, ", as troupe would"),
        "Stop it before troupe starts.");
  } else if (writes_same) {
    add(true,
        cat(", so troupe would leave its ", other.writes == bit_of(Kind::queue) ? "Queues" : "quotas",
            " and their pods to it"),
        "Stop it when you switch.");
  } else {
    add(false, ", and troupe would share the nodes with it",
        "Give each its own nodes, or expect the kubelet to refuse a pod now and then.");
  }
}

}  // namespace

void check_permissions(ApiSession& api, const std::string& user, const SchedulerConfig& config, KindSet served,
                       SwitchFindings& findings) {
  const auto version = kubernetes_version_in(api.send({.path = "/version"})).value_or(default_kubernetes_version);
  for (const auto& each : needed_permissions(config, served, version)) {
    if (is_allowed(api, user, each)) continue;
    const auto what =
        cat(each.verb, " ", each.resource, each.group.empty() ? "" : ".", each.group,
            each.subresource.empty() ? "" : "/", each.subresource, each.ns.empty() ? "" : " in ", each.ns);
    findings.add(SwitchFindings::Area::permissions, each.is_required, "",
                 cat(user.empty() ? "this user" : user, " may not ", what, ", so ", each.loss),
                 "Add that to its role. The chart's role has all that troupe needs.");
  }
}

void check_other_schedulers(ApiSession* api, const Ledger& ledger, const SchedulerConfig& config, WallTime now,
                            SwitchFindings& findings) {
  for (const auto& other : known_schedulers) {
    if (const auto lease = api && !other.lease.empty() ? live_lease(*api, other.lease, now) : ""; !lease.empty())
      report_scheduler(other, lease, config, findings);
    ledger.for_each_pod([&](const PodRecord& record) {
      const auto& pod = *record.pod;
      const auto is_its_label = [&](const char* key) { return pod.labels->get(key) == other.app; };
      if (record.is_placed() && (pod.name.starts_with(other.app) ||
                                 std::ranges::any_of(std::array{"app", "koord-app", "component"}, is_its_label)))
        report_scheduler(other, "pod " + pod.full_name(), config, findings);
    });
  }
}

}  // namespace troupe
