#pragma once

#include <deque>

#include "adapters/manifests/inventory.hpp"

namespace troupe {

/// The input once the workloads' controllers have made their objects, all but the pods.
class ExpandedInput {
 public:
  struct Entry {
    const Manifest* manifest;
    /// In the input. An object that a controller makes has its workload's.
    std::int64_t position;
    /// Its range of `pod_sets`.
    std::size_t first_set = 0;
    std::size_t end_set = 0;
  };

  /// The inventory must outlive it. Throws InputError.
  explicit ExpandedInput(const Inventory& inventory);
  ExpandedInput(const ExpandedInput&) = delete;
  ExpandedInput& operator=(const ExpandedInput&) = delete;

  std::vector<Entry> entries;
  std::vector<WorkloadResource> pod_sets;
  /// Those of the workloads that a preview replaces or removes, and of their own workloads, as they were.
  std::vector<WorkloadResource> earlier_pod_sets;
  /// The workload objects that scheduling reads, each with its manifest.
  std::vector<std::tuple<Kind, std::string, const Manifest*>> watched;
  std::vector<std::pair<const Manifest*, std::string>> notes;

 private:
  void add(const Manifest& manifest, std::int64_t position);
  void add_made(const Manifest& maker, std::string json, std::int64_t position);
  void add_earlier(const Manifest& manifest);

  const Inventory& inventory_;
  JsonParser parser_;
  std::deque<std::string> texts_;
  std::deque<Manifest> made_;
};

}  // namespace troupe
