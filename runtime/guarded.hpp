#pragma once

#include <mutex>

namespace troupe {

/// A value behind a mutex.
template <class T>
class Guarded {
 public:
  /// Nothing that `use` returns may point into the value.
  template <class Use>
  auto with(Use use) {
    const std::scoped_lock lock{mutex_};
    return use(value_);
  }

 private:
  std::mutex mutex_;
  T value_{};
};

}  // namespace troupe
