#pragma once

#include <cstdint>
#include <string>

#include "core/model/constraints.hpp"
#include "core/model/resources.hpp"
#include "core/model/shared.hpp"
#include "core/model/text.hpp"
#include "core/model/time.hpp"

namespace troupe {

/// The room that a pod takes on its node.
struct Demand {
  /// Only amounts above zero.
  Amounts requests;
  /// With a nominal request for containers that state none. Scores read these; filters do not.
  std::int64_t padded_cpu = 0;
  std::int64_t padded_memory = 0;

  bool operator==(const Demand&) const = default;
};

/// The condition PodScheduled=False.
struct Unscheduled {
  std::string reason;
  std::string message;

  bool empty() const { return reason.empty() && message.empty(); }
  bool operator==(const Unscheduled&) const = default;
};

/// The object that controls a pod.
struct Owner {
  std::string kind;
  std::string name;

  bool operator==(const Owner&) const = default;
};

/// What scheduling reads of a Pod.
struct Pod {
  std::string uid;
  std::string ns;
  std::string name;
  Shared<Labels> labels;
  Shared<Owner> owner;
  WallTime created;
  Shared<std::string> scheduler_name;
  Shared<Demand> demand;
  Shared<Constraints> constraints;
  std::string node;
  Shared<Unscheduled> unscheduled;
  std::int32_t priority = 0;
  bool gated = false;
  bool terminating = false;
  /// Succeeded or Failed.
  bool finished = false;

  std::string full_name() const { return cat(ns, "/", name); }
  bool needs_node() const { return node.empty() && !terminating && !finished; }
  bool operator==(const Pod&) const = default;
};

}  // namespace troupe
