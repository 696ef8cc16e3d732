#pragma once

#include <set>

#include <absl/container/inlined_vector.h>

#include "core/ledger/pod_record.hpp"
#include "core/model/pod.hpp"

namespace troupe {

/// A resource's place in every Resources of one ledger.
using ResourceId = std::size_t;

/// The count of pods, which is limited but not shared.
inline constexpr ResourceId pod_slots = 0;

/// Amounts by ResourceId, wide enough that no sum overflows. A resource that was never set is 0.
class Resources {
 public:
  Int128 operator[](ResourceId id) const { return id < amounts_.size() ? amounts_[id] : 0; }
  std::size_t size() const { return amounts_.size(); }

  Int128& at(ResourceId id) {
    if (id >= amounts_.size()) amounts_.resize(id + 1);
    return amounts_[id];
  }

  void clear() { amounts_.clear(); }

  void add(const Resources& other, int sign = 1) {
    if (other.size() > size()) amounts_.resize(other.size());
    for (ResourceId id = 0; id < other.size(); ++id)
      amounts_[id] += sign > 0 ? other.amounts_[id] : -other.amounts_[id];
  }

  /// Each amount becomes the lower, or the higher, of the two.
  void lower_to(const Resources& other) {
    for (ResourceId id = 0; id < size(); ++id) amounts_[id] = std::min(amounts_[id], other[id]);
  }
  void raise_to(const Resources& other) {
    for (ResourceId id = 0; id < other.size(); ++id) at(id) = std::max((*this)[id], other[id]);
  }

  bool operator==(const Resources& other) const {
    for (ResourceId id = 0; id < std::max(size(), other.size()); ++id) {
      if ((*this)[id] != other[id]) return false;
    }
    return true;
  }

 private:
  absl::InlinedVector<Int128, 4> amounts_;
};

/// An exact ratio. It is infinite if only its denominator is 0.
struct Fraction {
  std::int64_t numerator = 0;
  std::int64_t denominator = 1;

  /// The largest `used / limit` over the shared resources.
  static Fraction largest(const Resources& used, const Resources& limit) {
    Fraction most;
    for (ResourceId id = pod_slots + 1; id < used.size(); ++id) {
      if (used[id] > 0) most = std::max(most, {saturated(used[id]), saturated(limit[id])});
    }
    return most;
  }

  double value() const { return static_cast<double>(numerator) / static_cast<double>(denominator); }
  friend std::strong_ordering operator<=>(Fraction a, Fraction b) {
    return Int128{a.numerator} * b.denominator <=> Int128{b.numerator} * a.denominator;
  }
  friend bool operator==(Fraction a, Fraction b) { return std::is_eq(a <=> b); }
};

/// The least amount by which shares of the resource differ. GPUs are whole, unless they are among those that
/// DeviceClasses serve, which may be `split`.
inline std::int64_t step_of(std::string_view name, const std::set<std::string>& split) {
  const auto is_of_it = [&](const std::string& each) { return name == each || name.starts_with(each + "."); };
  return name == resource::cpu || std::ranges::any_of(split, is_of_it) ? 1 : unit_of(name);
}

class ResourceNames {
 public:
  ResourceId id_of(std::string_view name) {
    const ResourceId id = std::ranges::find(names_, name) - names_.begin();
    if (id == names_.size()) names_.emplace_back(name);
    return id;
  }

  const std::string& name_of(ResourceId id) const { return names_[id]; }
  std::size_t count() const { return names_.size(); }

  Resources resources_of(const Amounts& amounts) {
    Resources resources;
    for (const auto& [name, amount] : amounts) resources.at(id_of(name)) = amount;
    return resources;
  }

  /// The least that a pod with no node will be charged.
  Resources resources_of(const Pod& pod) { return of_one_pod(pod.demand->least()); }
  /// For a pod that is placed, or that a transaction has removed.
  Resources resources_of(const PodRecord& record) { return of_one_pod(record.charged()); }
  Resources of_one_pod(const Amounts& amounts) {
    auto resources = resources_of(amounts);
    resources.at(pod_slots) = 1;
    return resources;
  }

  /// Without zeros.
  Amounts amounts_of(const Resources& resources) const {
    Amounts amounts;
    for (ResourceId id = 0; id < resources.size(); ++id) {
      if (resources[id] > 0) amounts[names_[id]] = saturated(resources[id]);
    }
    return amounts;
  }

 private:
  std::vector<std::string> names_{std::string{resource::pods}};
};

}  // namespace troupe
