#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include <absl/container/flat_hash_set.h>

#include "core/ledger/pod_record.hpp"
#include "core/model/pod_set.hpp"

namespace troupe {

/// The order in which members are placed: higher priority, then older.
struct MemberOrder {
  bool operator()(const Pod* a, const Pod* b) const {
    return std::tie(b->priority, a->created, a->name, a->uid) < std::tie(a->priority, b->created, b->name, b->uid);
  }
};

/// The members of one PodSet of a gang. The root stands for the gang, whose own minimum it leaves to Gang.
class Part {
 public:
  /// Sorts label values that are numbers as numbers.
  using Key = std::vector<std::pair<std::int64_t, std::string>>;
  using Children = std::map<Key, std::unique_ptr<Part>>;

  /// The set must outlive it.
  explicit Part(const PodSet& set, Part* parent = nullptr, std::string name = {});

  /// On the root. `change` is +1 to count the member, and -1 with its record unchanged to take it out again.
  void count(const PodRecord& record, int change);
  void count_waiting(const Pod& pod, int change) { count(pod, nullptr, change); }
  /// On the root: the innermost part that has the member, which must be counted.
  const Part& part_of(const Pod& pod) const;

  const PodSet& set() const { return set_; }
  const std::string& name() const { return name_; }
  const Part* parent() const { return parent_; }
  const Children& children() const { return children_; }
  int depth() const { return parent_ ? parent_->depth() + 1 : 0; }
  bool is_within(const Part& other) const;

  std::int32_t min() const { return parent_ ? set_.min : 0; }
  std::int32_t min_children() const;
  /// Its members, and its descendants', that are placed or have succeeded.
  std::int32_t filled() const { return filled_; }
  std::int32_t complete_children() const { return complete_children_; }
  /// It has its minimum, and so have enough of its children.
  bool is_complete() const { return is_complete_; }
  /// Whether it would be, with waiting members placed.
  bool can_complete() const { return usable_members().has_value(); }
  /// No choice of children completes it with fewer.
  std::int64_t fewest_to_complete() const;
  /// The widest part below the root that holds this one and is not complete, or null.
  const Part* widest_incomplete() const;

  /// Parents come before their children.
  void for_each_part(const std::function<void(const Part&)>& visit) const;
  /// With those of its descendants: part by part, and in MemberOrder within each.
  std::vector<const Pod*> waiting() const;
  std::vector<const PodRecord*> placed() const;

 private:
  /// `filling` is null for a member that waits.
  void count(const Pod& pod, const PodRecord* filling, int change);
  std::optional<std::int64_t> usable_members() const;
  void update();

  const PodSet& set_;
  Part* parent_;
  std::string name_;
  Children children_;
  /// Those that are in no child.
  std::set<const Pod*, MemberOrder> waiting_;
  absl::flat_hash_set<const PodRecord*> placed_;
  std::int32_t filled_ = 0;
  std::int32_t counted_ = 0;
  std::int32_t complete_children_ = 0;
  bool is_complete_ = false;
};

}  // namespace troupe
