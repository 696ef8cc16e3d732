#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace troupe {

enum class EvictionCause : std::uint8_t { preempt, reclaim, release, overrun };

inline std::string_view name_of(EvictionCause cause) {
  constexpr std::array<std::string_view, 4> names{"preempt", "reclaim", "release", "overrun"};
  return names.at(static_cast<std::size_t>(cause));
}

struct Victim {
  std::string uid;
  EvictionCause cause{};

  bool operator==(const Victim&) const = default;
};

}  // namespace troupe
