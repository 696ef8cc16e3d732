#pragma once

#include <string>

#include "core/model/pod.hpp"

namespace troupe {

struct Binding {
  Shared<Pod> pod;
  std::string node;
};

enum class BindOutcome : std::uint8_t {
  bound,
  /// It may have landed, or may yet. The adapter keeps trying, and the room stays taken.
  unknown,
  /// The pod turned out to be bound to the node in `detail`.
  elsewhere,
  /// The pod is gone or going.
  gone,
  /// It surely did not land, for the reason in `detail`.
  refused,
};

struct BindResult {
  Binding binding;
  BindOutcome outcome = BindOutcome::bound;
  std::string detail;
};

/// What a waiting pod's status should say.
struct StatusWrite {
  Shared<Pod> pod;
  Unscheduled condition;
};

}  // namespace troupe
