#include "core/status/quota_reporter.hpp"

namespace troupe {

void Registrar::note(const LogEntry& entry, const Changes& changes) {
  if (ledger_.catalog().is_absent(Kind::quota) && reported_.empty() && missing_.empty() && profiles_.empty()) return;
  const auto* change = std::get_if<ObjectChange>(&entry);
  const auto kinds = change ? bit_of(kind_of(change->object)) : 0;
  figures_changed_ |= changes.kinds != 0 || (kinds & (quota_kinds | bit_of(Kind::pod))) != 0;
  profiles_changed_ |=
      (kinds & (quota_kinds | bit_of(Kind::node))) != 0 || std::holds_alternative<ClusterAccess>(entry);
  pods_moved_ |= (changes.kinds & change::quotas) != 0;
}

std::optional<QuotaNews> Registrar::take_quota_news() {
  if (!std::exchange(figures_changed_, false)) return std::nullopt;
  QuotaNews news{.missing = missing_built_ins()};
  auto before = std::exchange(reported_, {});
  const auto add = [&](QuotaReport&& report) {
    auto key = key_of(report.quota);
    if (const auto known = before.extract(key); !known || known.mapped() != report) news.quotas.push_back(report);
    reported_.emplace(std::move(key), std::move(report));
  };
  const auto& book = ledger_.quotas();
  if (const auto* tree = book.own_tree()) {
    for (const auto& quota : tree->nodes()) {
      if (quota.has_object()) add(report_on(book, quota));
    }
    for (const auto& loser : tree->duplicates())
      add({.quota = loser,
           .faults = {
               cat("an older quota in ", tree->find(loser->name)->object->ns, " has its name, so it is ignored")}});
  }
  for (const auto& [key, report] : before) news.removed.push_back(key);
  const bool is_same =
      std::exchange(missing_, news.missing) == news.missing && news.quotas.empty() && news.removed.empty();
  return is_same ? std::nullopt : std::optional{std::move(news)};
}

std::optional<ProfileNews> Registrar::take_profile_news() {
  if (!std::exchange(profiles_changed_, false)) return std::nullopt;
  auto reports = ledger_.quotas().own_tree() ? review_profiles(ledger_) : std::vector<ProfileReport>{};
  if (reports == profiles_) return std::nullopt;
  profiles_ = reports;
  return ProfileNews{std::move(reports)};
}

std::vector<Event> Registrar::take_warnings() {
  const auto& book = ledger_.quotas();
  const auto has_strays = [](const QuotaNode& quota) { return quota.pods > 0 && quota.is_parent(); };
  std::vector<Event> warnings;
  if (!std::exchange(pods_moved_, false) || !book.own_tree() || book.args().allows_pods_in_parents) return warnings;
  const auto before = std::exchange(warned_, {});
  if (std::ranges::none_of(book.tree()->nodes(), has_strays)) return warnings;
  ledger_.for_each_pod([&](const PodRecord& record) {
    const auto* home = book.home_of(*record.pod);
    if (!home || !has_strays(*home)) return;
    warned_.insert(record.pod->uid);
    if (!before.contains(record.pod->uid))
      warnings.push_back({&event::invalid_quota, record.pod, std::string{"troupe"},
                          cat("its quota ", home->name, " is a parent; the pod counts there all the same")});
  });
  return warnings;
}

std::vector<Shared<Quota>> Registrar::missing_built_ins() const {
  const auto& book = ledger_.quotas();
  const auto& home = book.args().home_namespace;
  std::vector<Shared<Quota>> missing;
  if (!book.own_tree() || (!ledger_.catalog().find<Namespace>(home) && !ledger_.catalog().is_hidden(Kind::name_space)))
    return missing;
  for (const auto name : {root_quota, system_quota, default_quota}) {
    if (!book.tree()->find(name)->has_object())
      missing.emplace_back(Quota{.ns = home, .name = std::string{name}, .spec = built_in_spec(name, book.args())});
  }
  return missing;
}

}  // namespace troupe
