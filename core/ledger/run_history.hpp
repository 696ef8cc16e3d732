#pragma once

#include <absl/container/flat_hash_map.h>

#include "core/ledger/log.hpp"
#include "core/ledger/pod_record.hpp"

namespace troupe {

/// Whether the object sets a time limit, or is a pod that may become history.
bool tells_a_run_time(const Object& object);

/// How long the workloads of each namespace have lately run.
class RunHistory {
 public:
  static constexpr std::size_t most_runs = 32;
  static constexpr std::size_t most_namespaces = 4096;

  /// Takes a finished pod, in any order and any number of times.
  void note(const PodRecord& record);
  void add(PastRun run);

  /// What pods like this one took. Nothing if its namespace has no history.
  std::optional<Duration> guess_for(const PodRecord& record) const;

  bool empty() const { return runs_.empty(); }
  /// Changes whenever a guess may.
  std::uint64_t version() const { return version_; }
  std::vector<PastRun> all() const;

 private:
  /// By namespace, the latest first.
  absl::flat_hash_map<std::string, std::vector<PastRun>> runs_;
  std::uint64_t version_ = 0;
};

}  // namespace troupe
