#pragma once

#include <cstdint>

#include "core/model/time.hpp"

namespace troupe {

struct HeartbeatOptions {
  enum class Mode : std::uint8_t {
    /// On, unless there is a live Scheduler object that is not troupe's.
    automatic,
    on,
    off,
  };

  Mode mode = Mode::off;
  Duration interval = 10s;
};

}  // namespace troupe
