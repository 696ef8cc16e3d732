#include <nlohmann/json.hpp>

#include "adapters/codec/unsupported_marks.hpp"
#include "adapters/kube/switch_check.hpp"
#include "cli/future.hpp"
#include "cli/snapshot.hpp"
#include "cli/tree_tables.hpp"
#include "core/config_file/config_file.hpp"

namespace troupe {
namespace {

/// An eviction that comes later than this is not one of the switch.
constexpr Duration at_once = 1min;

void check_ignored_marks(const Scenario& scenario, const Profiles& profiles, SwitchFindings& findings) {
  JsonParser parser;
  for (const auto& item : scenario.items()) {
    const auto* pod = item.object ? as<Pod>(*item.object) : nullptr;
    if (pod ? pod->finished || !profiles.serving(*pod) : !item.manifest->is_pod_group()) continue;
    const auto object = parser.parse(item.workload ? item.workload->template_json : item.manifest->json).value();
    for (const auto key : ignored_marks(object)) {
      findings.add(SwitchFindings::Area::marks, true, cat(pod ? "pod " : "podgroup ", key_of(*item.object)),
                   cat("troupe does not read ", key),
                   "Remove it if the workload can do without, or leave the workload to its present scheduler.");
    }
  }
}

void print_findings(std::span<const SwitchFindings::Item> items, bool is_safe, bool as_json, std::ostream& out) {
  nlohmann::ordered_json json{{"safe", is_safe}, {"findings", nlohmann::ordered_json::array()}};
  for (const auto& [area, is_unsafe, problem, advice, subjects] : items) {
    const auto* severity = is_unsafe ? "error" : "warning";
    const auto name = SwitchFindings::area_names.at(static_cast<std::size_t>(area));
    if (as_json) {
      json["findings"].push_back(
          {{"severity", severity}, {"area", name}, {"problem", problem}, {"advice", advice}, {"objects", subjects}});
      continue;
    }
    const auto who =
        subjects.empty()
            ? ""
            : cat(*subjects.begin(), subjects.size() > 1 ? cat(" and ", subjects.size() - 1, " more") : "", ": ");
    out << printable(cat(severity, ": ", name, ": ", who, problem, ". ", advice)) << '\n';
  }
  if (as_json) out << json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
  if (!as_json && is_safe) out << "Switching is safe, as far as troupe can tell.\n";
}

}  // namespace

void check_switch(const CheckOptions& options, std::ostream& out, std::ostream& notes) {
  auto config = options.config.empty() ? standalone_config() : load_config(options.config);
  config.aliases = options.scheduler_names;
  config.controllers = Controllers::parse(options.controllers);
  if (options.evict) config.evictions = EvictionFlags::parse(*options.evict);
  SwitchFindings findings;
  for (const auto& warning : config.warnings)
    findings.add(SwitchFindings::Area::marks, false, "the config", warning, "Make sure that you can do without.");

  Inventory inventory;
  std::optional<ApiSession> api;
  auto now = std::chrono::floor<WallTime::duration>(std::chrono::system_clock::now());
  if (options.files.empty()) {
    api.emplace(connect({options.cluster.kubeconfig.empty() ? config.client.kubeconfig : options.cluster.kubeconfig,
                         options.cluster.context, options.cluster.master}));
    auto snapshot = Snapshot::of(*api, true, notes);
    check_permissions(*api, options.user, config, snapshot.served, findings);
    for_each_kind(options.user.empty() ? 0 : snapshot.forbidden, [&](Kind kind) {
      findings.add(SwitchFindings::Area::permissions, true, "",
                   cat("you may not list ", info_of(kind).resource(), ", so they were not checked"),
                   "Run the check as a user who may.");
    });
    inventory.add_text("the cluster", std::move(snapshot.text));
  } else {
    read_input(inventory, options.files, notes);
    now = inventory.newest();
    notes << "note: a snapshot has no permissions and no Leases, so those are not checked\n";
  }

  const Profiles profiles{config};
  // The simulation must call nobody.
  config.extenders.clear();
  config.election.enabled = false;
  const Future future{inventory, config, false, notes, [&](Future& start) {
                        start.start = std::max(start.start, now);
                        start.horizon = at_once;
                        Ledger ledger{profiles.rules()};
                        fill(ledger, start.cluster.cache(), start.start);
                        check_other_schedulers(api ? &*api : nullptr, ledger, profiles.config(), now, findings);
                        check_objects(ledger, findings);
                        check_ignored_marks(start.scenario, profiles, findings);
                      }};
  absl::flat_hash_set<std::string_view> unbound;
  for (const auto& pod : future.unbound) unbound.insert(pod->uid);
  for (const auto& eviction : future.cluster.evictions()) {
    if (unbound.contains(eviction.victim->uid)) continue;
    findings.add(SwitchFindings::Area::evictions, true, "pod " + eviction.victim->full_name(),
                 "troupe would evict it at once, for " + eviction.cause(),
                 eviction.quota.empty()
                     ? "Start troupe with --evict=none, or mark the pod volcano.sh/preemptable: \"false\"."
                     : "Raise the quota's min, or turn monitorAllQuotas off.");
  }

  const auto items = findings.items();
  const auto unsafe = std::ranges::count(items, true, &SwitchFindings::Item::is_unsafe);
  print_findings(items, unsafe == 0, options.as_json, out);
  if (unsafe > 0) throw std::runtime_error{cat("switching is not safe: ", counted(unsafe, "error"))};
}

}  // namespace troupe
