#include "core/status/quota_reporter.hpp"

namespace troupe {

void QuotaReporter::note(const LogEntry& entry, const Changes& changes) {
  if (ledger_.store().is_absent(Kind::quota) && reported_.empty() && missing_.empty() && profiles_.empty()) return;
  const auto* change = std::get_if<ObjectChange>(&entry);
  const auto kinds = change ? bit_of(kind_of(change->object)) : 0;
  figures_changed_ |= changes.kinds != 0 || (kinds & (quota_kinds | bit_of(Kind::pod))) != 0;
  profiles_changed_ |=
      (kinds & (quota_kinds | bit_of(Kind::node))) != 0 || std::holds_alternative<ClusterAccess>(entry);
  pods_moved_ |= (changes.kinds & change::quotas) != 0;
}

std::optional<QuotaUpdates> QuotaReporter::take_quota_updates() {
  if (!std::exchange(figures_changed_, false)) return std::nullopt;
  QuotaUpdates updates{.missing = missing_built_ins()};
  auto before = std::exchange(reported_, {});
  const auto add = [&](QuotaReport&& report) {
    auto key = key_of(report.quota);
    if (const auto known = before.extract(key); !known || known.mapped() != report) updates.quotas.push_back(report);
    reported_.emplace(std::move(key), std::move(report));
  };
  const auto& usage = ledger_.quotas();
  if (const auto* tree = usage.own_tree()) {
    for (const auto& quota : tree->nodes()) {
      if (quota.has_object()) add(report_on(usage, quota));
    }
    for (const auto& loser : tree->duplicates())
      add({.quota = loser,
           .faults = {
               cat("an older quota in ", tree->find(loser->name)->object->ns, " has its name, so it is ignored")}});
  }
  for (const auto& [key, report] : before) updates.removed.push_back(key);
  const bool is_same =
      std::exchange(missing_, updates.missing) == updates.missing && updates.quotas.empty() && updates.removed.empty();
  return is_same ? std::nullopt : std::optional{std::move(updates)};
}

std::optional<ProfileUpdates> QuotaReporter::take_profile_updates() {
  if (!std::exchange(profiles_changed_, false)) return std::nullopt;
  auto reports = ledger_.quotas().own_tree() ? review_profiles(ledger_) : std::vector<ProfileReport>{};
  if (reports == profiles_) return std::nullopt;
  profiles_ = reports;
  return ProfileUpdates{std::move(reports)};
}

std::vector<Event> QuotaReporter::take_warnings() {
  const auto& usage = ledger_.quotas();
  const auto has_strays = [](const QuotaNode& quota) { return quota.pods > 0 && quota.is_parent(); };
  std::vector<Event> warnings;
  if (!std::exchange(pods_moved_, false) || !usage.own_tree() || usage.args().allows_pods_in_parents) return warnings;
  const auto before = std::exchange(warned_, {});
  if (std::ranges::none_of(usage.tree()->nodes(), has_strays)) return warnings;
  ledger_.for_each_pod([&](const PodRecord& record) {
    const auto* home = usage.home_of(*record.pod);
    if (!home || !has_strays(*home)) return;
    warned_.insert(record.pod->uid);
    if (!before.contains(record.pod->uid))
      warnings.push_back({&event::invalid_quota, record.pod, std::string{"troupe"},
                          cat("its quota ", home->name, " is a parent; the pod counts there all the same")});
  });
  return warnings;
}

std::vector<Shared<Quota>> QuotaReporter::missing_built_ins() const {
  const auto& usage = ledger_.quotas();
  const auto& home = usage.args().home_namespace;
  std::vector<Shared<Quota>> missing;
  if (!usage.own_tree() || (!ledger_.store().find<Namespace>(home) && !ledger_.store().is_hidden(Kind::name_space)))
    return missing;
  for (const auto name : {root_quota, system_quota, default_quota}) {
    if (!usage.tree()->find(name)->has_object())
      missing.emplace_back(Quota{.ns = home, .name = std::string{name}, .spec = built_in_spec(name, usage.args())});
  }
  return missing;
}

}  // namespace troupe
