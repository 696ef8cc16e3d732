#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace troupe {

/// One Queue's inputs to the fair-share division of one resource.
struct Claimant {
  std::int64_t weight = 1;
  std::int64_t guarantee = 0;
  std::int64_t demand = 0;
};

/// Each gets max(guarantee, min(λ × weight, demand)), rounded down, for the largest λ whose sum fits in the pool.
std::vector<std::int64_t> divide_by_weight(std::int64_t pool, std::span<const Claimant> claimants);

}  // namespace troupe
