#pragma once

#include <iterator>
#include <random>

#include "core/model/time.hpp"

namespace troupe::test {

/// Random numbers that are the same for a seed with every standard library.
class SeededRandom {
 public:
  explicit SeededRandom(unsigned seed) : engine_{seed} {}

  int between(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
  bool one_in(int count) { return between(1, count) == 1; }
  bool percent(int chance) { return between(1, 100) <= chance; }
  Duration up_to(Duration longest) { return between(0, static_cast<int>(longest / 1ms)) * 1ms; }

  /// The range must not be empty.
  template <class Range>
  auto one_of(const Range& range) {
    return *std::next(std::begin(range), between(0, static_cast<int>(std::size(range)) - 1));
  }

 private:
  std::mt19937 engine_;
};

}  // namespace troupe::test
