#pragma once

#include <cstddef>

// The limits on input files. docs/simulate.md states them.

namespace troupe::limits {

inline constexpr std::size_t manifest_bytes = std::size_t{2} << 30U;
/// A scheduler config or a kubeconfig.
inline constexpr std::size_t config_bytes = std::size_t{32} << 20U;
inline constexpr std::size_t nesting = 200;
/// What YAML aliases may add to one file.
inline constexpr std::size_t alias_bytes = std::size_t{256} << 20U;
/// Pods in the input and pods made from workloads, together.
inline constexpr std::size_t pods = 1'000'000;
/// What one workload may be split into: a JobSet's Jobs, a LeaderWorkerSet's groups, a task's partitions.
inline constexpr std::size_t pod_sets = 50'000;
/// Unbound pods times nodes, under `--explain`.
inline constexpr std::size_t explained_pairs = 10'000'000;

}  // namespace troupe::limits
