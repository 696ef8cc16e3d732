#include "core/status/resource_seconds.hpp"

namespace troupe {
namespace {

/// The wall clock may step back, and a counter must not.
double seconds_between(WallTime from, WallTime to) { return to > from ? in_seconds(to - from) : 0; }

}  // namespace

void ResourceSeconds::set(const Account& account, Use use, WallTime now) {
  auto& sum = sums_[account];
  for (const auto& [name, amount] : sum.use) sum.total[name] += amount * seconds_between(sum.since, now);
  for (const auto& [name, amount] : use) sum.total[name] += 0;
  sum.use = std::move(use);
  date_ = sum.since = std::max(sum.since, now);
}

void ResourceSeconds::stop(WallTime now) {
  for (const auto& [account, sum] : sums_) {
    if (!sum.use.empty()) set(account, {}, now);
  }
}

void ResourceSeconds::visit(WallTime now,
                            const std::function<void(const Account&, const std::string&, double)>& visit) {
  std::erase_if(sums_, [&](const auto& each) { return each.second.use.empty() && now > each.second.since + 24h; });
  for (const auto& [account, sum] : sums_) {
    for (const auto& [name, total] : sum.total)
      visit(account, name, total + (sum.use.get(name) * seconds_between(sum.since, now)));
  }
}

}  // namespace troupe
