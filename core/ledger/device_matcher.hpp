#pragma once

#include "core/cel/device_selector.hpp"
#include "core/ledger/device_pool.hpp"

namespace troupe {

/// Which devices pass the selectors of a class, and then those of a request.
class DeviceMatcher {
 public:
  struct Matches {
    /// By place in the pool.
    std::vector<bool> devices;
    /// Why a selector gave no answer for one of them, or empty. See `problem` for its form.
    std::string error;
  };

  DeviceMatcher(const DeviceClass& device_class, std::span<const std::string> own_selectors);

  /// Why a selector cannot be evaluated at all, or empty. It begins with `class NAME: ` unless it is the request's.
  const std::string& problem() const { return problem_; }
  /// The pool must have been added.
  const Matches& in(const DevicePool& pool) const { return matches_.at(&pool); }
  /// Of the matching devices of usable pools, with how many have each.
  const absl::flat_hash_map<DeviceShape, std::int64_t>& shapes() const { return shapes_; }
  bool has_errors() const { return errors_ > 0; }

  void add(const DevicePool& pool);
  /// Call it before the pool changes.
  void remove(const DevicePool& pool);
  /// Whether `shapes` has other keys than at the last call.
  bool take_new_shapes();

 private:
  struct Step {
    std::string label;
    std::string text;
    cel::DeviceSelector selector;
  };

  void add_step(std::string label, const std::string& text);
  cel::Verdict test(const Device& device);
  void count(const DevicePool& pool, const Matches& matches, int change);

  std::vector<Step> steps_;
  std::string problem_;
  absl::flat_hash_map<Shared<DeviceDescription>, cel::Verdict> verdicts_;
  absl::flat_hash_map<const DevicePool*, Matches> matches_;
  absl::flat_hash_map<DeviceShape, std::int64_t> shapes_;
  bool has_new_shapes_ = false;
  std::int64_t errors_ = 0;
};

}  // namespace troupe
