#pragma once

#include <absl/container/flat_hash_set.h>

#include "core/model/fields.hpp"
#include "core/model/shared.hpp"

namespace troupe {

/// Makes equal values share one copy. Values that are no longer referenced are dropped as the set grows.
template <class T>
class Interner {
 public:
  Shared<T> operator()(T value) {
    if (values_.size() >= sweep_at_) {
      absl::erase_if(values_, [](const Shared<T>& each) { return each.is_last_copy(); });
      sweep_at_ = std::max(first_sweep, 2 * values_.size());
    }
    return *values_.lazy_emplace(value, [&](const auto& construct) { construct(std::move(value)); });
  }

  std::size_t size() const { return values_.size(); }

 private:
  struct ByContent {
    using is_transparent = void;
    std::size_t operator()(const T& value) const { return absl::Hash<T>{}(value); }
    std::size_t operator()(const Shared<T>& value) const { return (*this)(*value); }
    bool operator()(const Shared<T>& a, const T& b) const { return *a == b; }
    bool operator()(const Shared<T>& a, const Shared<T>& b) const { return a == b; }
  };

  static constexpr std::size_t first_sweep = 1024;
  absl::flat_hash_set<Shared<T>, ByContent, ByContent> values_;
  std::size_t sweep_at_ = first_sweep;
};

}  // namespace troupe
