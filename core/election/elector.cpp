#include "core/election/elector.hpp"

namespace troupe {

std::optional<Lease> Elector::try_acquire_or_renew(const std::optional<Lease>& read, Instant now, WallTime date) {
  auto lease = read.value_or(Lease{.holder = identity_, .acquired = date});
  if (lease.holder != last_seen_.holder || lease.renewed != last_seen_.renewed ||
      lease.duration != last_seen_.duration) {
    last_seen_ = lease;
    changed_at_ = now;
  }
  if (lease.holder != identity_) {
    term_ends_ = Instant::min();
    if (!lease.holder.empty() && now < rival_expires()) return std::nullopt;
    lease.holder = identity_;
    lease.acquired = date;
    ++lease.transitions;
  }
  lease.duration = std::chrono::ceil<std::chrono::seconds>(config_.lease_duration);
  lease.renewed = date;
  return lease;
}

std::optional<Lease> Elector::resign(const std::optional<Lease>& read, WallTime date) {
  term_ends_ = Instant::min();
  if (!read || read->holder != identity_) return std::nullopt;
  return Lease{.duration = 1s,
               .acquired = date,
               .renewed = date,
               .transitions = read->transitions,
               .stored = read->stored,
               .config = read->config};
}

}  // namespace troupe
