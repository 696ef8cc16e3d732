#pragma once

#include "adapters/job_logs/job_log.hpp"
#include "adapters/manifests/inventory.hpp"

namespace troupe {

/// What a log does not say.
struct JobLogOptions {
  enum class QueueBy : std::uint8_t { none, user, account, partition };

  std::optional<std::int64_t> nodes;
  std::optional<std::int64_t> cpus_per_node;
  std::optional<std::int64_t> gpus_per_node;
  QueueBy queue_by = QueueBy::none;
  bool ignores_limits = false;
};

/// Adds the file's jobs to `log`, or returns false if it is no log. Throws InputError.
bool read_job_log(const SourceFile& file, JobLog& log);

/// A Job and a PodGroup for each job, with the Queues and Nodes that the inventory lacks, as JSON. Throws InputError.
std::string manifests_of(const JobLog& log, const JobLogOptions& options, const Inventory& inventory);

}  // namespace troupe
