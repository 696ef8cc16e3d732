#include "core/ledger/fair_share.hpp"

#include "core/ledger/resources.hpp"

namespace troupe {

std::vector<std::int64_t> divide_by_weight(std::int64_t pool, std::span<const Claimant> claimants) {
  // The sum is `fixed + λ × weights`, where both change only as λ passes a claimant's guarantee or its demand.
  struct Bend {
    Fraction at;
    int sign;
  };
  std::vector<Bend> bends;
  Int128 fixed = 0;
  for (const auto& [weight, guarantee, demand] : claimants) {
    fixed += guarantee;
    if (demand > guarantee) bends.insert(bends.end(), {{{guarantee, weight}, +1}, {{demand, weight}, -1}});
  }
  std::ranges::sort(bends, {}, &Bend::at);

  Int128 weights = 0;
  const bool exhausted = fixed >= pool;
  for (const auto& [at, sign] : bends) {
    if (exhausted || at.numerator * weights > (pool - fixed) * at.denominator) break;
    fixed -= Int128{sign} * at.numerator;
    weights += Int128{sign} * at.denominator;
  }

  std::vector<std::int64_t> shares;
  shares.reserve(claimants.size());
  for (const auto& [weight, guarantee, demand] : claimants) {
    const auto share = weights == 0 ? demand : std::min(demand, saturated((pool - fixed) * weight / weights));
    shares.push_back(exhausted ? guarantee : std::max(guarantee, share));
  }
  return shares;
}

}  // namespace troupe
