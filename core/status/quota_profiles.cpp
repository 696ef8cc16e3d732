#include "core/status/quota_profiles.hpp"

namespace troupe {
namespace {

/// The `max` that Koordinator gives a profile's quota. It is in whole units.
constexpr std::int64_t profile_max = 4611686018427387;

Amounts capacity_of(const Ledger& ledger, const QuotaProfile& profile, bool only_unschedulable) {
  const auto& nodes = ledger.nodes();
  Amounts sum;
  nodes.all().for_each([&](NodeId row) {
    const auto& node = *nodes.node(row);
    if (!profile.nodes || !profile.nodes->matches(node.labels) ||
        (only_unschedulable && node.ready && !node.unschedulable))
      return;
    for (const auto& [name, amount] : ledger.allocatable_of(row)) sum[name] = saturating_add(sum.get(name), amount);
  });
  Amounts scaled;
  for (const auto& [name, amount] : sum) {
    const auto step = step_of(name, {});
    const auto steps = amount / step;
    scaled[name] = saturated(step * static_cast<Int128>(static_cast<double>(steps) * profile.ratio));
  }
  return without_zeros(scaled);
}

Quota kept_by(const QuotaProfile& profile, const Ledger& ledger, Quota quota) {
  auto& spec = quota.spec;
  spec.total = capacity_of(ledger, profile, false);
  spec.unschedulable = capacity_of(ledger, profile, true);
  spec.min = spec.max = {};
  for (const auto& name : profile.resources) {
    spec.max[name] = profile_max * unit_of(name);
    spec.min[name] = std::min(spec.total.get(name), spec.max[name]);
  }
  spec.labels[quota_key::profile] = profile.name;
  for (const auto& [key, value] : profile.quota_labels) spec.labels[key] = value;
  spec.labels[quota_key::tree] = profile.tree_id();
  spec.labels[quota_key::is_root] = "true";
  return quota;
}

}  // namespace

std::vector<ProfileReport> review_profiles(const Ledger& ledger) {
  const auto& store = ledger.store();
  std::map<std::string, const QuotaProfile*> keepers;
  store.for_each<QuotaProfile>([&](const QuotaProfile& profile) {
    if (profile.quota.empty()) return;
    auto*& oldest = keepers[cat(profile.ns, "/", profile.quota)];
    if (!oldest || std::tie(profile.created, profile.name) < std::tie(oldest->created, oldest->name)) oldest = &profile;
  });
  std::vector<ProfileReport> reports;
  reports.reserve(keepers.size());
  for (const auto& [key, profile] : keepers) {
    const auto* current = store.find_shared<Quota>(key);
    reports.push_back(
        {*store.find_shared<QuotaProfile>(cat(profile->ns, "/", profile->name)),
         current ? std::optional{*current} : std::nullopt,
         kept_by(*profile, ledger, current ? **current : Quota{.ns = profile->ns, .name = profile->quota})});
  }
  return reports;
}

}  // namespace troupe
