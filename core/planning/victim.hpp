#pragma once

#include <cstdint>
#include <string>

namespace troupe {

enum class EvictionCause : std::uint8_t { preempt, reclaim };

struct Victim {
  std::string uid;
  EvictionCause cause{};

  bool operator==(const Victim&) const = default;
};

}  // namespace troupe
