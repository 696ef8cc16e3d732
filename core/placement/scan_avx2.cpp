#include "core/placement/scan.hpp"

#ifdef __x86_64__
#include <immintrin.h>

// Only these functions may use AVX2: the rest of the binary must run without it.
#define TROUPE_AVX2 __attribute__((target("avx2")))
#define TROUPE_AVX2_INLINE __attribute__((target("avx2"), always_inline)) inline

namespace troupe {
namespace {

using Integers = __m256i;
using Reals = __m256d;
constexpr std::size_t lanes = 4;

// There is no vector integer division, so the scores divide doubles. With a divisor below 2^46 and a quotient of at
// most 100, rounding cannot reach the next whole number, and the floor is exact. Larger values take the scalar kernel.
constexpr std::int64_t inexact_bits = ~((std::int64_t{1} << 46) - 1);
// For an integer n below 2^52, the low bits of the double 2^52 + n are n. AVX2 has no int64/double conversion.
constexpr double two_to_52 = 4503599627370496.0;

TROUPE_AVX2_INLINE Reals all(double value) { return _mm256_set1_pd(value); }
TROUPE_AVX2_INLINE Reals is_positive(Reals values) { return _mm256_cmp_pd(values, all(0), _CMP_GT_OQ); }
TROUPE_AVX2_INLINE Reals where(Reals mask, Reals values) { return _mm256_and_pd(mask, values); }
/// Keeps a lane that is masked out afterwards from dividing by zero.
TROUPE_AVX2_INLINE Reals at_least_one(Reals values) { return _mm256_max_pd(values, all(1)); }

TROUPE_AVX2_INLINE Integers resources(const std::int64_t* values) {
  return _mm256_loadu_si256(reinterpret_cast<const Integers*>(values));
}

TROUPE_AVX2_INLINE Reals to_reals(Integers values) {
  return _mm256_or_pd(_mm256_castsi256_pd(values), all(two_to_52)) - all(two_to_52);
}

TROUPE_AVX2_INLINE Integers to_integers(Reals values) {
  return _mm256_castpd_si256(_mm256_xor_pd(values + all(two_to_52), all(two_to_52)));
}

struct Usage {
  Reals allocatable;
  Reals taken;
};

/// ORs every value that it reads into `seen`, so that the caller can detect values too large to be exact.
TROUPE_AVX2_INLINE Usage usage(const ScanTerm& term, std::size_t row, Integers& seen) {
  const auto allocatable = resources(term.column.allocatable + row);
  const auto used = resources(term.column.used + row);
  const auto ask = _mm256_set1_epi64x(term.ask);
  seen |= allocatable | used | ask;
  const auto whole = to_reals(allocatable);
  return {whole, _mm256_min_pd(whole, to_reals(used) + to_reals(ask))};
}

template <class Plan>
TROUPE_AVX2_INLINE Reals allocation_scores(const Plan& plan, std::size_t row, Integers& seen) {
  const bool by_ratio = plan.strategy == Strategy::capacity_ratio;
  auto sum = all(0);
  auto weights = all(0);
#pragma GCC unroll 2
  for (const auto& term : plan.terms) {
    const auto [allocatable, taken] = usage(term, row, seen);
    const auto part = plan.strategy == Strategy::least_allocated ? allocatable - taken : taken;
    auto score = _mm256_floor_pd(part * all(100) / at_least_one(allocatable));
    auto counts = is_positive(allocatable);
    if (by_ratio) {
      // The clamp keeps the look-up in bounds for inexact values too.
      const auto index = to_integers(_mm256_min_pd(_mm256_max_pd(score, all(0)), all(100)));
      score = _mm256_i64gather_pd(plan.ratio_table->data(), index, sizeof(double));
      counts = where(counts, is_positive(score));
    }
    const auto weight = where(counts, all(static_cast<double>(term.weight)));
    sum += score * weight;
    weights += weight;
  }
  return _mm256_floor_pd(by_ratio ? (sum + sum + weights) / at_least_one(weights + weights)
                                  : sum / at_least_one(weights));
}

template <class Terms>
TROUPE_AVX2_INLINE Reals balance_scores(const Terms& terms, std::size_t row, Integers& seen) {
  auto count = all(0);
  auto sum = all(0);
  auto difference = all(0);
#pragma GCC unroll 2
  for (const auto& term : terms) {
    const auto [allocatable, taken] = usage(term, row, seen);
    const auto counts = is_positive(allocatable);
    const auto fraction = taken / at_least_one(allocatable);
    count += where(counts, all(1));
    sum += fraction;
    difference = _mm256_blendv_pd(difference, fraction - difference, counts);
  }
  const auto magnitude = _mm256_andnot_pd(all(-0.0), difference * all(0.5));
  auto deviation = where(_mm256_cmp_pd(count, all(2), _CMP_EQ_OQ), magnitude);
  if (terms.size() > 2) {
    const auto mean = sum / at_least_one(count);
    auto squares = all(0);
    for (const auto& term : terms) {
      const auto [allocatable, taken] = usage(term, row, seen);
      const auto offset = (taken / at_least_one(allocatable)) - mean;
      squares += where(is_positive(allocatable), offset * offset);
    }
    deviation = _mm256_blendv_pd(deviation, _mm256_sqrt_pd(squares / at_least_one(count)), is_positive(count - all(2)));
  }
  return _mm256_floor_pd((all(1) - deviation) * all(100));
}

/// The default scoring strategy, in a form that the compiler unrolls and keeps in registers.
struct UsualAllocation {
  static constexpr Strategy strategy = Strategy::least_allocated;
  std::array<ScanTerm, 2> terms;
  const RatioTable* ratio_table;
};

template <bool is_balance_relative, class Allocation, class Balance>
TROUPE_AVX2_INLINE void scan_with(const ScanPlan& plan, const Allocation& allocation, const Balance& balance,
                                  std::size_t block, ScannedBlock& out) {
  const auto allocation_weight = all(static_cast<double>(plan.allocation_weight));
  const auto balance_weight = all(static_cast<double>(plan.balance_weight));
  auto seen = _mm256_setzero_si256();
  auto top = all(-1);
  std::uint64_t failing = 0;
  auto without_pod = is_balance_relative ? balance : Balance{};
  for (auto& term : without_pod) term.ask = 0;
  for (std::size_t i = 0; i < block_size; i += lanes) {
    const auto row = (block * block_size) + i;
    auto short_of_room = _mm256_setzero_si256();
    for (const auto& term : plan.fit) {
      const auto room = resources(term.column.allocatable + row) - resources(term.column.used + row);
      short_of_room |= _mm256_cmpgt_epi64(_mm256_set1_epi64x(term.ask), room);
    }
    auto balanced = balance_scores(balance, row, seen);
    if constexpr (is_balance_relative)
      balanced = all(50) + _mm256_floor_pd((all(50) + balanced - balance_scores(without_pod, row, seen)) * all(0.5));
    const auto totals = (allocation_weight * allocation_scores(allocation, row, seen)) + (balance_weight * balanced);
    const auto fails = _mm256_castsi256_pd(short_of_room);
    failing |= static_cast<std::uint64_t>(_mm256_movemask_pd(fails)) << i;
    top = _mm256_max_pd(top, _mm256_blendv_pd(totals, all(-1), fails));
    // A lane where the pod does not fit is all ones, which is -1.
    _mm256_storeu_si256(reinterpret_cast<Integers*>(&out.totals[i]), to_integers(totals) | short_of_room);
  }
  if (_mm256_testz_si256(seen, _mm256_set1_epi64x(inexact_bits)) == 0) {
    scan_scalar(plan, block, out);
    return;
  }
  out.fitting = ~failing;
  out.top = static_cast<std::int64_t>(std::max({top[0], top[1], top[2], top[3]}));
}

template <bool is_balance_relative>
TROUPE_AVX2_INLINE void scan_block(const ScanPlan& plan, std::size_t block, ScannedBlock& out) {
  const auto& terms = plan.allocation.terms;
  if (plan.allocation.strategy == UsualAllocation::strategy && terms.size() == 2 && plan.balance.size() == 2) {
    scan_with<is_balance_relative>(plan, UsualAllocation{{terms[0], terms[1]}, plan.allocation.ratio_table},
                                   std::array{plan.balance[0], plan.balance[1]}, block, out);
  } else {
    scan_with<is_balance_relative>(plan, plan.allocation, plan.balance, block, out);
  }
}

TROUPE_AVX2 void scan_avx2(const ScanPlan& plan, std::size_t block, ScannedBlock& out) {
  plan.is_balance_relative ? scan_block<true>(plan, block, out) : scan_block<false>(plan, block, out);
}

}  // namespace

ScanKernel avx2_kernel() { return __builtin_cpu_supports("avx2") ? scan_avx2 : nullptr; }

}  // namespace troupe

#else

troupe::ScanKernel troupe::avx2_kernel() { return nullptr; }

#endif
