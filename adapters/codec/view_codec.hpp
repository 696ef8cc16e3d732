#pragma once

#include <nlohmann/json.hpp>

#include "core/explain/cluster_view.hpp"
#include "core/explain/eviction_log.hpp"
#include "core/status/use_history.hpp"

namespace troupe {

// The items of the routes that list things. Each is of bounded size.

/// From thousandths.
inline double gpu_count(std::int64_t thousandths) { return static_cast<double>(thousandths) / whole_device; }

struct WorkLost {
  double gpu_hours = 0;
  double cpu_hours = 0;

  static WorkLost by(const EvictionRecord& record);
};

nlohmann::ordered_json encode_job_row(const JobRow& job, WallTime now);
nlohmann::ordered_json encode_pod_row(const PodRow& row, std::string_view rack);
nlohmann::ordered_json encode_node_row(const NodeRow& row);
nlohmann::ordered_json encode_share_row(const ShareRow& row);
/// For the resources that `encode_share_row` shows.
nlohmann::ordered_json encode_use_history(const ShareRow& row, const UseHistory::Series& series);
nlohmann::ordered_json encode_eviction_record(const EvictionRecord& record);

}  // namespace troupe
