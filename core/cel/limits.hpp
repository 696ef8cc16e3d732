#pragma once

#include <cstddef>
#include <stdexcept>

#include "core/model/text.hpp"

namespace troupe::cel {

inline constexpr std::size_t max_expression_bytes = 10 * 1024;
/// Of the text, the tree and values alike, since each is walked by recursion.
inline constexpr std::size_t max_levels = 250;
inline constexpr std::size_t max_steps = 1'000'000;
/// As in Kubernetes' cost model.
inline constexpr std::size_t bytes_per_step = 10;

/// Ends parsing or evaluation. CEL's own errors are values instead, because `||` and `&&` can absorb those.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void refuse_nesting() { throw Refusal{cat("nested more than ", max_levels, " levels deep")}; }

/// The steps that are left. Work and memory are paid for before they are used.
class Budget {
 public:
  void spend(std::size_t steps) {
    if (steps > left_) throw Refusal{cat("takes more than ", max_steps, " steps")};
    left_ -= steps;
  }

  void spend_on_bytes(std::size_t bytes) { spend(1 + (bytes / bytes_per_step)); }

 private:
  std::size_t left_ = max_steps;
};

}  // namespace troupe::cel
