#pragma once

#include <array>
#include <optional>

#include "core/model/fields.hpp"
#include "core/model/selector.hpp"
#include "core/model/text.hpp"

namespace troupe {

/// One bit for each access mode.
using AccessModes = std::uint8_t;

namespace access {
inline constexpr AccessModes read_write_once = 1U << 0U;
inline constexpr AccessModes read_only_many = 1U << 1U;
inline constexpr AccessModes read_write_many = 1U << 2U;
inline constexpr AccessModes read_write_once_pod = 1U << 3U;
/// In the order of the bits.
inline constexpr std::array<std::string_view, 4> names{"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany",
                                                       "ReadWriteOncePod"};
}  // namespace access

namespace annotation {
inline constexpr std::string_view bind_completed = "pv.kubernetes.io/bind-completed";
inline constexpr std::string_view bound_by_controller = "pv.kubernetes.io/bound-by-controller";
inline constexpr std::string_view selected_node = "volume.kubernetes.io/selected-node";
}  // namespace annotation

/// What a claim asks for, or what a volume offers.
struct StorageTerms {
  std::string storage_class;
  std::string attributes_class;
  std::int64_t bytes = 0;
  AccessModes modes = 0;
  /// `volumeMode: Block`.
  bool block = false;

  bool operator==(const StorageTerms&) const = default;
};

/// A PersistentVolumeClaim.
struct Claim {
  std::string ns;
  std::string name;
  std::string uid;
  /// The UID of its controller.
  std::string owner_uid;
  StorageTerms terms;
  Selector selector;
  std::string volume;
  std::string selected_node;
  bool bind_completed = false;
  bool lost = false;
  bool terminating = false;

  std::string full_name() const { return cat(ns, "/", name); }
  bool is_bound() const { return !volume.empty() && bind_completed; }
  bool operator==(const Claim&) const = default;
};

struct ClaimReference {
  std::string ns;
  std::string name;
  /// Empty for any claim of that name.
  std::string uid;

  bool empty() const { return name.empty(); }
  bool names(const Claim& claim) const {
    return name == claim.name && ns == claim.ns && (uid.empty() || uid == claim.uid);
  }
  bool operator==(const ClaimReference&) const = default;
};

/// A PersistentVolume.
struct Volume {
  std::string name;
  Labels labels;
  StorageTerms terms;
  /// Absent if every node can reach it.
  std::optional<std::vector<NodeTerm>> node_affinity;
  ClaimReference claim;
  /// Both empty unless it is a CSI volume, or of an in-tree plugin that migrates to CSI.
  std::string driver;
  std::string handle;
  /// The phase Available.
  bool available = false;
  bool terminating = false;

  bool is_reached_by(const std::string& node, const Labels& node_labels) const {
    return !node_affinity ||
           std::ranges::any_of(*node_affinity, [&](const NodeTerm& term) { return term.matches(node, node_labels); });
  }

  /// Whether the claim could use this volume if it were pre-bound to it.
  bool can_hold(const Claim& wanted) const {
    return !terminating && terms.bytes >= wanted.terms.bytes && terms.block == wanted.terms.block &&
           terms.storage_class == wanted.terms.storage_class && terms.attributes_class == wanted.terms.attributes_class;
  }

  /// Whether it is free, and has all that the claim asks for.
  bool suits(const Claim& wanted) const {
    return claim.empty() && available && can_hold(wanted) && (wanted.terms.modes & ~terms.modes) == 0 &&
           wanted.selector.matches(labels);
  }

  bool operator==(const Volume&) const = default;
};

struct StorageClass {
  std::string name;
  std::string provisioner;
  /// `WaitForFirstConsumer`.
  bool delays_binding = false;
  /// Empty for every node.
  std::vector<NodeTerm> allowed_topologies;
  bool is_default = false;
  /// The CSI driver of the volumes that it makes: the provisioner, or the driver that an in-tree one migrates to.
  std::string driver;

  bool provisions() const { return !provisioner.empty() && provisioner != "kubernetes.io/no-provisioner"; }
  bool operator==(const StorageClass&) const = default;
};

struct CsiNode {
  std::string name;
  /// By driver: how many volumes the node can attach.
  FlatMap<std::int32_t> limits;
  /// By driver: the labels that tell which nodes can reach a volume made for this one.
  FlatMap<std::vector<std::string>> topology_keys;

  bool operator==(const CsiNode&) const = default;
};

struct CsiDriver {
  std::string name;
  bool reports_capacity = false;
  /// `preventPodSchedulingIfMissing`.
  bool must_be_on_node = false;

  bool operator==(const CsiDriver&) const = default;
};

/// A CSIStorageCapacity.
struct StorageCapacity {
  std::string ns;
  std::string name;
  std::string storage_class;
  /// Absent selects no node.
  std::optional<Selector> nodes;
  /// The largest volume that can be made. Absent if none can.
  std::optional<std::int64_t> bytes;
  std::int64_t free_bytes = 0;

  bool operator==(const StorageCapacity&) const = default;
};

struct VolumeAttachment {
  std::string name;
  std::string node;
  std::string driver;
  std::string volume;

  bool operator==(const VolumeAttachment&) const = default;
};

/// How an unbound claim gets its volume once its pod has a node.
struct VolumeChoice {
  /// Namespace and name.
  std::string claim;
  /// Empty if one is to be provisioned.
  std::string volume;

  bool operator==(const VolumeChoice&) const = default;
};

}  // namespace troupe
