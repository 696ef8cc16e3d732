#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/model/quantity.hpp"

namespace troupe {

/// A sum of pod requests, and the part of it from non-preemptible pods.
struct Tally {
  Int128 all = 0;
  Int128 pinned = 0;

  void add(Int128 amount, bool is_pinned) {
    all += amount;
    if (is_pinned) pinned += amount;
  }
};

/// One resource of one quota. Each resource has its own tree, with sums updated per pod and runtimes computed on
/// demand.
struct QuotaResource {
  enum class Place : std::uint8_t {
    /// Its runtime is a share of its parent's.
    sharer,
    /// The root of a tree, which divides `total`.
    top,
    /// Its parent lacks the resource, so it gets what it asks for.
    alone,
    /// It has no runtime: a built-in quota, or a detached one.
    outside,
  };

  std::string resource;
  std::int64_t min = 0;
  std::int64_t max = max_amount;
  std::int64_t weight = 0;
  /// See `step_of`.
  std::int64_t step = 1;
  Place place = Place::outside;
  bool has_min = false;
  bool lends = true;
  bool guarantees_usage = false;
  bool scales_min = true;
  QuotaResource* parent = nullptr;
  std::vector<QuotaResource*> children;
  /// Set only on a tree's root.
  Int128 total = 0;

  // Its own pods.
  Tally own_request;
  Tally own_used;
  /// By priority, what its preemptible pods use.
  std::map<std::int32_t, Int128> own_preemptible;

  // Its subtree.
  Int128 child_request = 0;
  Int128 pinned_request = 0;
  Int128 allocated = 0;
  Tally used;
  /// The part of `used` that is terminating, and not stuck.
  Tally leaving;
  /// By priority.
  std::map<std::int32_t, Tally> nominees;
  Tally reserved;
  /// The part of `used` that is expected to end before the reserved start.
  Tally awaited;

  Int128 request() const { return lends ? child_request : std::max<Int128>(child_request, min); }
  Int128 demand() const { return std::min<Int128>(request(), max); }
  Int128 guaranteed() const { return guarantees_usage ? std::max<Int128>(allocated, min) : 0; }

  /// Call it on parents first, and before any pod is counted.
  void attach_to(QuotaResource& above);

  // `amount` is negative to take a pod out.
  void add_request(Int128 amount, bool is_pinned);
  void add_used(Int128 amount, bool is_pinned, std::int32_t priority);
  void add_nominee(Int128 amount, bool is_pinned, std::int32_t priority);

  Int128 runtime() const;

  /// `min`, scaled down if the siblings' mins add up to more than the parent has.
  Int128 scaled_min() const;

  /// On a root: while held, resources freed by the built-in quotas are not given to the other quotas.
  void hold(bool is_held) const { held_outside_ = is_held ? used_outside() : 0; }

 private:
  Int128 used_outside() const;
  void raise(Int128 by_request, Int128 by_allocated);
  void share_out(Int128 available) const;

  /// A child's demand or guarantee has changed since the runtimes were last computed.
  mutable bool stale_ = true;
  mutable Int128 shared_out_ = 0;
  mutable Int128 runtime_ = 0;
  mutable Int128 scaled_min_ = 0;
  mutable Int128 held_outside_ = 0;
};

}  // namespace troupe
