#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include "core/model/text.hpp"

namespace troupe {

enum class TaintEffect : std::uint8_t { any, no_schedule, prefer_no_schedule, no_execute };

struct Taint {
  std::string key;
  std::string value;
  TaintEffect effect = TaintEffect::no_schedule;

  bool is_hard() const { return effect != TaintEffect::prefer_no_schedule; }
  auto operator<=>(const Taint&) const = default;
};

/// What `spec.unschedulable` stands for.
inline const Taint& cordon_taint() {
  static const Taint taint{.key = "node.kubernetes.io/unschedulable"};
  return taint;
}

struct Toleration {
  /// Empty for any key.
  std::string key;
  std::string value;
  /// The operator `Exists`.
  bool any_value = false;
  TaintEffect effect = TaintEffect::any;
  /// 1 for the operator `Gt` and -1 for `Lt`: the sign of the taint's value less this one's.
  std::int8_t comparison = 0;

  bool tolerates(const Taint& taint) const {
    return (effect == TaintEffect::any || effect == taint.effect) && (key.empty() || key == taint.key) &&
           (any_value || accepts(taint.value));
  }
  bool accepts(const std::string& other) const {
    if (comparison == 0) return value == other;
    const auto number = parse_integer(other);
    return number && (comparison > 0 ? number > parse_integer(value) : number < parse_integer(value));
  }
  bool operator==(const Toleration&) const = default;
};

inline bool tolerated(const Taint& taint, std::span<const Toleration> tolerations) {
  return std::ranges::any_of(tolerations, [&](const Toleration& each) { return each.tolerates(taint); });
}

}  // namespace troupe
