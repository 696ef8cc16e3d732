#include <ranges>

#include "adapters/http/routes.hpp"
#include "core/explain/start_text.hpp"
#include "core/placement/profile.hpp"
#include "core/status/queue_reporter.hpp"
#include "core/status/quota_reports.hpp"

namespace troupe {

// What the web page shows. Only the page may rely on its form.

namespace {

constexpr std::size_t most_rows = 200;

/// cpu, memory, and the extended resources that most nodes have.
std::vector<std::string> resources_shown(const NodeTable& nodes) {
  std::map<std::string, int> holders;
  nodes.all().for_each([&](NodeId row) {
    for (const auto& [name, amount] : nodes.node(row)->allocatable) {
      if (amount > 0 && is_extended_resource(name)) --holders[name];
    }
  });
  std::vector<std::string> names;
  names.reserve(holders.size());
  for (const auto& [name, count] : holders) names.push_back(name);
  std::ranges::stable_sort(names, {}, [&](const std::string& name) { return holders[name]; });
  names.resize(std::min<std::size_t>(3, names.size()));
  names.insert(names.begin(), {"cpu", "memory"});
  return names;
}

/// Each is its name, its pods, whether it is cordoned, and then the percentage used of each resource, or -1 if it has
/// none.
nlohmann::json node_rows(const NodeTable& nodes, const std::vector<std::string>& resources) {
  auto rows = nlohmann::json::array();
  nodes.all().for_each([&](NodeId row) {
    auto& entry = rows.emplace_back(
        nlohmann::json::array({nodes.name(row), nodes.pods_on(row).size(), nodes.node(row)->unschedulable}));
    for (const auto& name : resources) {
      const auto column = nodes.resources().column(name);
      entry.push_back(
          column.allocatable[row] == 0 ? -1 : saturated(Int128{column.used[row]} * 100 / column.allocatable[row]));
    }
  });
  return rows;
}

/// The resource with the highest usage relative to its share, with its usage, share and limit.
nlohmann::json usage_bar(const Amounts& used, const Amounts& share, const Amounts& limit) {
  std::optional<std::tuple<Fraction, bool, std::string>> fullest;
  for (const auto* list : {&used, &share}) {
    for (const auto& [name, amount] : *list) {
      const std::tuple entry{used.get(name) == 0 ? Fraction{} : Fraction{used.get(name), share.get(name)},
                             is_extended_resource(name) || name == resource::cpu, name};
      if (name != resource::pods && amount > 0) fullest = std::max(entry, fullest.value_or(entry));
    }
  }
  if (!fullest) return nullptr;
  const auto& name = std::get<std::string>(*fullest);
  const bool is_limited = limit.contains(name) && limit.get(name) < max_amount / 2000;
  const auto figure = [&](const Amounts& list) {
    return nlohmann::json::array({list.get(name), amount_text(name, list.get(name))});
  };
  return {{"resource", name},
          {"used", figure(used)},
          {"share", figure(share)},
          {"limit", is_limited ? figure(limit) : nullptr}};
}

/// Depth first, by name.
template <class Node, class Row>
nlohmann::json tree_rows(std::vector<const Node*> tops, Row row_of) {
  auto rows = nlohmann::json::array();
  std::vector<std::pair<const Node*, int>> left;
  const auto push = [&](std::vector<const Node*> nodes, int depth) {
    std::ranges::sort(nodes, std::greater{}, &Node::name);
    for (const auto* node : nodes) left.emplace_back(node, depth);
  };
  for (push(std::move(tops), 0); !left.empty() && rows.size() < most_rows;) {
    const auto [node, depth] = left.back();
    left.pop_back();
    rows.emplace_back(row_of(*node)).update({{"name", node->name}, {"depth", depth}});
    push({node->children.begin(), node->children.end()}, depth + 1);
  }
  return rows;
}

nlohmann::json queue_rows(const Ledger& ledger) {
  auto& tree = ledger.queues().tree();
  tree.update_shares();
  return tree_rows<QueueNode>({tree.root().children.begin(), tree.root().children.end()}, [&](const QueueNode& queue) {
    const auto report = report_on(tree, queue);
    const auto state = queue.exists() || queue.name == default_queue ? name_of(queue.object->state) : "not found";
    return nlohmann::json{{"note", state == "Open" ? "" : state},
                          {"bar", usage_bar(report.used, report.fair, queue.object->spec.capability)}};
  });
}

nlohmann::json quota_rows(const QuotaUsage& usage) {
  if (!usage.tree()) return nlohmann::json::array();
  return tree_rows<QuotaNode>(usage.tree()->uppermost(), [&](const QuotaNode& quota) {
    const auto runtime = quota.amounts([&](const QuotaResource& dimension) {
      return usage.has_runtime(quota) ? dimension.runtime() : dimension.used.all;
    });
    return nlohmann::json{{"note", quota.attached ? "" : "detached"},
                          {"bar", usage_bar(figures_of(usage, quota).front(), runtime, quota.object->spec.max)}};
  });
}

/// A gang is one row. The most urgent come first.
void add_waiting(const Ledger& ledger, const Profiles& profiles, const Forecast& forecast, WallTime now,
                 nlohmann::json& overview) {
  struct Waiter {
    const Pod* pod;
    Workload workload;
    std::size_t pods = 0;
  };
  absl::flat_hash_map<const void*, Waiter> waiters;
  std::size_t pods = 0;
  ledger.for_each_pod([&](const PodRecord& record) {
    if (!record.waiting() || !profiles.serving(*record.pod)) return;
    const auto* pod = record.pod.get();
    auto& waiter =
        waiters.try_emplace(record.gang ? static_cast<const void*>(record.gang) : pod, Waiter{pod, Workload{record}})
            .first->second;
    waiter.pod = std::min(waiter.pod, pod, MemberOrder{});
    ++waiter.pods;
    ++pods;
  });
  std::vector<Waiter> first(std::min(most_rows, waiters.size()));
  std::ranges::partial_sort_copy(std::views::values(waiters), first, MemberOrder{}, &Waiter::pod, &Waiter::pod);
  overview.update({{"waitingPods", pods}, {"waitingRows", waiters.size()}, {"waiting", nlohmann::json::array()}});
  for (const auto& [pod, workload, count] : first) {
    const auto* start = forecast.start_of(pod->uid);
    overview["waiting"].push_back(
        {{"namespace", pod->ns},
         {"name", workload.name()},
         {"gang", workload.gang() != nullptr},
         {"pods", count},
         {"outlook", start ? start_text(*start, now) : ""},
         {"queue", workload.queue() ? workload.queue()->name : ""},
         {"message", truncated(pod->gated ? "it has scheduling gates" : pod->unscheduled->message, 300)}});
  }
}

}  // namespace

void add_overview_route(httplib::Server& server, const Backend& backend, Environment& environment,
                        const Forecasts& forecasts) {
  server.Get("/api/v1/overview", [&, forecasts](HttpIn, HttpOut response) {
    reply_to_inquiry(response, backend, [&environment, forecasts](Ledger& ledger, const Profiles& profiles) {
      const auto resources = resources_shown(ledger.nodes());
      nlohmann::json overview{{"binds", environment.binds.load()},
                              {"dryRun", profiles.config().dry_run},
                              {"placedPods", ledger.placed_count()},
                              {"resources", resources},
                              {"nodes", node_rows(ledger.nodes(), resources)},
                              {"queues", queue_rows(ledger)},
                              {"quotas", quota_rows(ledger.quotas())}};
      const auto clock = [&] { return present_date(environment); };
      forecasts->with([&](ForecastCache& cache) {
        add_waiting(ledger, profiles, cache.get(ledger, profiles.config(), clock), clock(), overview);
      });
      return to_body(overview);
    });
  });
}

}  // namespace troupe
