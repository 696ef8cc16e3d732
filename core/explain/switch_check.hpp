#pragma once

#include "core/placement/profile.hpp"

namespace troupe {

/// What stands in the way of a switch to troupe, or is worth knowing before one.
class SwitchFindings {
 public:
  enum class Area : std::uint8_t { permissions, schedulers, marks, queues, quotas, evictions };
  static constexpr std::array<std::string_view, 6> area_names{"permissions", "schedulers", "marks",
                                                              "queues",      "quotas",     "evictions"};

  struct Item {
    Area area;
    /// Switching is not safe while it stands.
    bool is_unsafe;
    std::string problem;
    std::string advice;
    /// The objects that have it, such as `pod team/train-0`.
    std::set<std::string> subjects;
  };

  /// Objects with the same problem share one item.
  void add(Area area, bool is_unsafe, std::string subject, std::string problem, std::string advice);
  /// By area.
  std::vector<Item> items() const;

 private:
  std::map<std::tuple<Area, bool, std::string, std::string>, std::set<std::string>> subjects_;
};

/// Adds the marks that troupe would not honour, the pods that it would not take, and the faults in Queues and quotas.
void check_objects(const Ledger& ledger, SwitchFindings& findings);

}  // namespace troupe
