#include "adapters/http/rights.hpp"

#include "adapters/codec/snapshot_format.hpp"

namespace troupe {
namespace {

ResourceAttributes right_to(std::string_view verb, const KindInfo& kind, std::string ns = {}) {
  return {.verb = verb, .group = kind.group(), .resource = kind.plural, .ns = std::move(ns)};
}

ResourceAttributes right_to_list(Kind kind) { return right_to("list", info_of(kind)); }

/// A posted config is kept on the Lease, so whoever may read or update that may do so to the config already.
ResourceAttributes right_to_config(std::string_view verb, const Delegation& delegation) {
  return {verb, "coordination.k8s.io", "leases", "", delegation.lease_namespace, delegation.lease_name};
}

bool is_at_or_below(std::string_view path, std::string_view route) {
  return path.starts_with(route) && (path.size() == route.size() || path[route.size()] == '/');
}

/// These show nothing of the cluster, or only what `current_viewer()` may see.
bool is_open_to_any_user(std::string_view path) {
  constexpr std::array exactly{
      "/", "/api/v1/viewer", "/api/v1/status", "/api/v1/jobs", "/api/v1/pods", "/api/v1/nodes", "/api/v1/evictions"};
  constexpr std::array trees{"/api/v1/explain", "/api/v1/queues", "/api/v1/quotas"};
  return std::ranges::count(exactly, path) > 0 ||
         std::ranges::any_of(trees, [&](std::string_view route) { return is_at_or_below(path, route); });
}

std::vector<ResourceAttributes> rights_to_snapshot(std::initializer_list<std::string_view> verbs) {
  std::vector<ResourceAttributes> rights;
  for (const auto verb : verbs) {
    for (const auto& list : snapshot_lists) rights.push_back(right_to(verb, info_of(list.kind)));
  }
  return rights;
}

std::vector<ResourceAttributes> rights_for(const Visit& visit, const Delegation& delegation) {
  const auto& path = visit.path;
  const bool reads = visit.method == "GET" || visit.method == "HEAD";
  if (path == "/api/v1/schedulerconfiguration" || path == "/api/v1/reset")
    return {right_to_config(reads ? "get" : "update", delegation)};
  if (reads && is_open_to_any_user(path)) return {};
  if (reads && path == "/api/v1/trial") return {right_to_list(Kind::pod), right_to_list(Kind::node)};
  if (reads && path == "/api/v1/actors")
    return {right_to_list(Kind::pod), right_to_list(Kind::node), right_to_config("get", delegation)};
  if (reads && is_at_or_below(path, "/apis/v1/plugins/ElasticQuota/quotas"))
    return {right_to_list(Kind::pod), right_to_list(Kind::quota)};
  if (reads && path == "/api/v1/listwatchresources") return rights_to_snapshot({"list", "watch"});
  if (reads && path == "/api/v1/export") {
    auto rights = rights_to_snapshot({"list"});
    for (const auto& list : device_snapshot_lists) rights.push_back(right_to_list(list.kind));
    rights.insert(rights.end(), {right_to("list", claim_template_info), right_to_config("get", delegation)});
    return rights;
  }
  // So that a new route is closed until it is listed here.
  return {{"*", "*", "*"}};
}

}  // namespace

Viewer viewer_of(const Delegation& delegation, const ReviewedUser& user) {
  const auto may = [reviews = delegation.reviews, user](const ResourceAttributes& right) {
    return reviews->allows(user, right);
  };
  return {.user = user.name,
          .sees_all_namespaces = may(right_to_list(Kind::pod)),
          .sees_nodes = may(right_to_list(Kind::node)),
          .sees_all_queues = may(right_to_list(Kind::queue)),
          .sees_config = may(right_to_config("get", delegation)),
          .changes_config = may(right_to_config("update", delegation)),
          .may_list_pods_in = [may](const std::string& ns) { return may(right_to("list", info_of(Kind::pod), ns)); }};
}

std::string missing_right(const Delegation& delegation, const ReviewedUser& user, const Visit& visit) {
  for (const auto& right : rights_for(visit, delegation)) {
    if (delegation.reviews->allows(user, right)) continue;
    if (right.verb == "*") return "do everything in the cluster";
    return cat(right.verb, " ", right.resource, right.group.empty() ? "" : ".", right.group, " ",
               right.name.empty() ? "in the whole cluster" : cat(right.ns, "/", right.name));
  }
  return {};
}

}  // namespace troupe
