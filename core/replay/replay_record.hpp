#pragma once

#include <map>

#include "core/model/node.hpp"
#include "core/model/pod.hpp"

namespace troupe {

/// What happened in a replay.
struct ReplayRecord {
  /// A time for which a pod took up room.
  struct Run {
    WallTime from;
    /// `max` if it never ended.
    WallTime to = WallTime::max();
  };

  /// One pod of the input, with those that replaced it.
  struct PodHistory {
    Shared<Pod> pod;
    /// Of its last run, as in PodRecord.
    std::shared_ptr<const Amounts> charge;
    WallTime submitted;
    /// Empty if it is in no queue.
    Shared<std::string> queue;
    /// Its gang's key, or empty.
    Shared<std::string> gang;
    /// It came with a node, and so never waited.
    bool came_bound = false;
    /// The runs that an eviction cut short.
    std::vector<Run> lost;
    std::optional<Run> run;
    /// Of its last run, if that was not lost.
    std::string node;
    /// Why it never started.
    std::string message;
  };

  std::vector<PodHistory> pods;
  /// By gang key, its queue and how many domains it used at each tier. Only for gangs on a network.
  std::map<std::string, std::pair<std::string, std::vector<std::pair<std::string, std::size_t>>>> spans;
  /// Each with the time from which it was there. Its allocatable has its devices too.
  std::vector<std::pair<WallTime, Shared<Node>>> nodes;
};

}  // namespace troupe
