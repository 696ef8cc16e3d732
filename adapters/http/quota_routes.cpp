#include "adapters/codec/quota_codec.hpp"
#include "adapters/http/routes.hpp"
#include "adapters/kube/api.hpp"
#include "core/placement/profile.hpp"
#include "core/status/quota_reports.hpp"

namespace troupe {
namespace {

nlohmann::json summary_of(const QuotaUsage& usage, const QuotaNode& quota) {
  const auto& spec = quota.object->spec;
  nlohmann::json summary{{"name", quota.name},
                         {"parentName", quota.parent_name()},
                         {"isParent", quota.is_parent()},
                         {"allowLentResource", quota.lends && !quota.is_top()},
                         {"tree", quota.tree},
                         {"runtimeVersion", usage.generation()}};
  const auto add = [&](const char* field, const Amounts& list) { summary[field] = encode_amounts(list); };
  add("max", spec.max);
  add("min", spec.min);
  add("sharedWeight", spec.weight);
  add("autoScaleMin", quota.amounts(&QuotaResource::scaled_min));
  const auto figures = figures_of(usage, quota);
  auto figure = figures.begin();
  for (const auto* field : {"used", "runtime", "request", "childRequest", "guaranteed", "allocated",
                            "nonPreemptibleRequest", "nonPreemptibleUsed"})
    add(field, *figure++);
  add("selfRequest", quota.amounts([](const QuotaResource& dimension) { return dimension.own_request.all; }));
  add("selfUsed", quota.amounts([](const QuotaResource& dimension) { return dimension.own_used.all; }));
  add("selfNonPreemptibleRequest",
      quota.amounts([](const QuotaResource& dimension) { return dimension.own_request.pinned; }));
  add("selfNonPreemptibleUsed",
      quota.amounts([](const QuotaResource& dimension) { return dimension.own_used.pinned; }));
  return summary;
}

/// A JSON object keyed by quota name.
template <class Predicate>
nlohmann::json summaries_of(const Ledger& ledger, bool with_pods, Predicate is_wanted) {
  const auto& usage = ledger.quotas();
  auto summaries = nlohmann::json::object();
  if (!usage.tree()) return summaries;
  for (const auto& quota : usage.tree()->nodes()) {
    if (!is_wanted(quota)) continue;
    auto& summary = summaries[quota.name] = summary_of(usage, quota);
    if (with_pods) summary["podCache"] = nlohmann::json::object();
  }
  if (!with_pods) return summaries;
  ledger.for_each_pod([&](const PodRecord& record) {
    const auto* home = usage.home_of(*record.pod);
    if (!home || !is_wanted(*home)) return;
    const auto amounts =
        home->amounts([&](const QuotaResource& dimension) { return usage.amount_of(*record.pod, dimension.resource); });
    summaries[home->name]["podCache"][record.pod->full_name()] = {{"isAssigned", record.row.has_value()},
                                                                  {"resource", encode_amounts(without_zeros(amounts))}};
  });
  return summaries;
}

}  // namespace

void add_quota_routes(httplib::Server& server, const Backend& backend) {
  server.Get("/apis/v1/plugins/ElasticQuota/quotas", [&](HttpIn request, HttpOut response) {
    const auto is_wanted = [tree = request.get_param_value("tree")](const QuotaNode& quota) {
      return !quota.is_top() && (tree.empty() || quota.tree == tree);
    };
    reply_to_inquiry(
        response, backend,
        [is_wanted, with_pods = request.get_param_value("includePods") == "true"](Ledger& ledger, const Profiles&) {
          return to_body(summaries_of(ledger, with_pods, is_wanted));
        });
  });
  server.Get("/apis/v1/plugins/ElasticQuota/quotas/([^/]+)", [&](HttpIn request, HttpOut response) {
    const std::string name = request.matches[1];
    const auto inquiry = [name, with_pods = request.get_param_value("includePods") == "true"](Ledger& ledger,
                                                                                              const Profiles&) {
      const auto found = summaries_of(ledger, with_pods, [&](const QuotaNode& quota) { return quota.name == name; });
      return found.empty() ? "" : to_body(found.front());
    };
    reply_to_inquiry(response, backend, inquiry, "cannot find quota " + name);
  });
}

}  // namespace troupe
