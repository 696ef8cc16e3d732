#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/model/resources.hpp"
#include "core/model/selector.hpp"
#include "core/model/text.hpp"
#include "core/model/time.hpp"

namespace troupe {

// Koordinator's ElasticQuota and ElasticQuotaProfile.

inline constexpr std::string_view root_quota = "koordinator-root-quota";
inline constexpr std::string_view system_quota = "koordinator-system-quota";
inline constexpr std::string_view default_quota = "koordinator-default-quota";

inline bool is_built_in_quota(std::string_view name) {
  return name == root_quota || name == system_quota || name == default_quota;
}

/// Labels and annotations.
namespace quota_key {
inline constexpr std::string_view prefix = "quota.scheduling.koordinator.sh/";
inline constexpr std::string_view name = "quota.scheduling.koordinator.sh/name";
inline constexpr std::string_view preemptible = "quota.scheduling.koordinator.sh/preemptible";
inline constexpr std::string_view parent = "quota.scheduling.koordinator.sh/parent";
inline constexpr std::string_view is_parent = "quota.scheduling.koordinator.sh/is-parent";
inline constexpr std::string_view lends = "quota.scheduling.koordinator.sh/allow-lent-resource";
inline constexpr std::string_view tree = "quota.scheduling.koordinator.sh/tree-id";
inline constexpr std::string_view is_root = "quota.scheduling.koordinator.sh/is-root";
inline constexpr std::string_view ignores_default_tree = "quota.scheduling.koordinator.sh/ignore-default-tree";
inline constexpr std::string_view forced = "quota.scheduling.koordinator.sh/allow-force-update";
inline constexpr std::string_view profile = "quota.scheduling.koordinator.sh/profile";
inline constexpr std::string_view weight = "quota.scheduling.koordinator.sh/shared-weight";
inline constexpr std::string_view namespaces = "quota.scheduling.koordinator.sh/namespaces";
inline constexpr std::string_view total = "quota.scheduling.koordinator.sh/total-resource";
inline constexpr std::string_view unschedulable = "quota.scheduling.koordinator.sh/unschedulable-resource";
inline constexpr std::string_view resource_keys = "quota.scheduling.koordinator.sh/resource-keys";
}  // namespace quota_key

/// What troupe publishes on a quota: the first in its status, and the rest as annotations.
enum class Figure : std::uint8_t {
  used,
  runtime,
  request,
  child_request,
  guaranteed,
  allocated,
  pinned_request,
  pinned_used
};
inline constexpr std::array<std::string_view, 8> figure_names{"used",
                                                              "runtime",
                                                              "request",
                                                              "child-request",
                                                              "guaranteed",
                                                              "allocated",
                                                              "non-preemptible-request",
                                                              "non-preemptible-used"};

struct QuotaSpec {
  Labels labels;
  /// Corrected so that every entry has a `max` and does not exceed it.
  Amounts min;
  Amounts max;
  /// For each resource of `max`.
  Amounts weight;
  std::vector<std::string> namespaces;
  /// Set only on a tree's root.
  Amounts total;
  Amounts unschedulable;
  /// Set on a placeholder for an object that could not be decoded.
  bool unreadable = false;

  bool says(std::string_view label, std::string_view value = "true") const { return labels.get(label) == value; }
  std::string parent() const {
    return says(quota_key::parent, "") ? std::string{root_quota} : labels.get(quota_key::parent);
  }

  bool operator==(const QuotaSpec&) const = default;
};

struct Quota {
  std::string ns;
  std::string name;
  std::string uid;
  std::int64_t version = 0;
  WallTime created;
  QuotaSpec spec;
  /// By Figure, without zeros. Absent if it cannot be parsed.
  std::vector<std::optional<Amounts>> published = std::vector<std::optional<Amounts>>(figure_names.size(), Amounts{});
  /// Problems that were corrected while decoding.
  std::vector<std::string> faults;

  bool operator==(const Quota&) const = default;
};

struct QuotaProfile {
  std::string ns;
  std::string name;
  std::string uid;
  std::int64_t version = 0;
  WallTime created;
  /// The tree-id label, or empty.
  std::string tree;
  std::string quota;
  /// Absent matches no node.
  std::optional<Selector> nodes;
  double ratio = 1;
  std::vector<std::string> resources;
  Labels quota_labels;

  /// The tree-id label, or else the FNV-1a hash of namespace/name.
  std::string tree_id() const { return tree.empty() ? cat(fnv1a(cat(ns, "/", name))) : tree; }

  bool operator==(const QuotaProfile&) const = default;
};

}  // namespace troupe
