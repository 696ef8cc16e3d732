#pragma once

#include "runtime/metrics.hpp"

namespace troupe {

/// `source` is `api`, `file` or `lease`.
inline prometheus::Counter& refused_reloads(Metrics& metrics, std::string_view source) {
  return metrics.counter("troupe_config_reloads_refused_total",
                         "New configs that were refused, by where they came from.", {"source"})(source);
}

}  // namespace troupe
