#pragma once

#include <memory>
#include <utility>

namespace troupe {

/// An immutable value that is cheap to copy and safe to share between threads. Compares by content.
template <class T>
class Shared {
 public:
  Shared() : value_{std::shared_ptr<const T>{}, &blank()} {}
  Shared(T value) : value_{std::make_shared<const T>(std::move(value))} {}

  const T& operator*() const { return *value_; }
  const T* operator->() const { return value_.get(); }
  const T* get() const { return value_.get(); }
  bool is_last_copy() const { return value_.use_count() == 1; }

  friend bool operator==(const Shared& a, const Shared& b) { return a.value_ == b.value_ || *a == *b; }

  template <class Hash>
  friend Hash AbslHashValue(Hash state, const Shared& shared) {  // NOLINT(readability-identifier-naming)
    return Hash::combine(std::move(state), *shared);
  }

 private:
  static const T& blank() {
    static const T value{};
    return value;
  }

  std::shared_ptr<const T> value_;
};

}  // namespace troupe
