#pragma once

#include <span>

#include <absl/container/flat_hash_map.h>

#include "core/ledger/part.hpp"

namespace troupe {

/// How many pods a gang lacks for its minimum: in all, by role, and in the parts that are to start. A count below 0 is
/// a surplus.
struct Shortfall {
  struct OfPart {
    std::int64_t members = 0;
    /// For children that it needs and that have no pod at all.
    std::int64_t absent = 0;
  };

  std::int64_t members = 0;
  FlatMap<std::int32_t> roles;
  /// The gang's, or null if it has none.
  const Part* root = nullptr;
  absl::flat_hash_map<const Part*, OfPart> parts;

  /// Adds the part, enough of its children, and further parts while the members so far could not make up the counts.
  /// Parts that have begun come first, then the others in order. False if it cannot do without a `skipped` one.
  bool choose_parts(const Part& top, std::span<const Part* const> skipped = {});

  /// Whether the pod may be placed: it starts no part that is not chosen.
  bool allows(const Pod& pod) const;
  /// Members are picked in passes: for the innermost parts, the outer ones, the roles, and the rest.
  int passes() const;
  bool wants(const Pod& pod, int pass) const;
  bool has_part_that_wants(const Pod& pod) const;
  /// The fewest extra pods that would meet the minimum.
  std::int64_t size() const;
  /// `change` is +1 for a pod that joins the gang's placed members, and -1 for one that leaves them.
  void count(const Pod& pod, int change);
  /// The roles and the innermost parts that lack pods, with how many.
  std::vector<std::pair<std::string, std::int64_t>> details() const;

 private:
  bool add_part(const Part& part, std::span<const Part* const> skipped);
  std::int64_t size_of(const Part& part) const;
};

}  // namespace troupe
