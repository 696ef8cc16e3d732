#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/hold.hpp"
#include "core/model/selector.hpp"
#include "core/model/taint.hpp"

namespace troupe {

struct PreferredNodeTerm {
  std::int32_t weight = 1;
  NodeTerm term;

  bool operator==(const PreferredNodeTerm&) const = default;
};

struct NodeAffinity {
  /// The terms are ORed. Absent matches every node, and an empty list matches none.
  std::optional<std::vector<NodeTerm>> required;
  std::vector<PreferredNodeTerm> preferred;

  bool operator==(const NodeAffinity&) const = default;
};

struct PodTerm {
  /// Absent matches no pod.
  std::optional<Selector> selector;
  std::vector<std::string> namespaces;
  std::optional<Selector> namespace_selector;
  std::string topology_key;
  std::vector<std::string> match_label_keys;
  std::vector<std::string> mismatch_label_keys;
  /// Of a preferred term; 0 for a required one.
  std::int32_t weight = 0;

  bool operator==(const PodTerm&) const = default;
};

struct PodAffinity {
  std::vector<PodTerm> required;
  std::vector<PodTerm> preferred;

  bool empty() const { return required.empty() && preferred.empty(); }
  bool operator==(const PodAffinity&) const = default;
};

struct SpreadConstraint {
  std::string topology_key;
  std::int32_t max_skew = 1;
  /// True for `DoNotSchedule`, false for `ScheduleAnyway`.
  bool hard = true;
  std::optional<Selector> selector;
  std::int32_t min_domains = 1;
  bool honor_node_affinity = true;
  bool honor_taints = false;
  std::vector<std::string> match_label_keys;

  bool operator==(const SpreadConstraint&) const = default;
};

enum class Protocol : std::uint8_t { tcp, udp, sctp };

struct HostPort {
  std::int32_t port = 0;
  Protocol protocol = Protocol::tcp;
  /// Empty for every address.
  std::string address;

  auto operator<=>(const HostPort&) const = default;
};

struct ClaimUse {
  /// The claim's name or, if it is ephemeral, the volume's.
  std::string name;
  bool ephemeral = false;

  bool operator==(const ClaimUse&) const = default;
};

/// An in-tree volume that is declared inline in a pod's spec, with no claim.
struct InlineDisk {
  /// The volume source's field name, such as `awsElasticBlockStore`.
  std::string source;
  std::string id;
  /// The CSI driver that attaches it, or empty.
  std::string driver;
  /// No other pod on the node may use it, unless both mount it read-only.
  bool exclusive = false;
  bool read_only = false;

  bool conflicts_with(const InlineDisk& other) const {
    return exclusive && source == other.source && id == other.id && !(read_only && other.read_only);
  }
  bool operator==(const InlineDisk&) const = default;
};

/// All that plugins read of a pod's spec, apart from its resources. Replicas share one copy.
struct Constraints {
  Labels node_selector;
  NodeAffinity node_affinity;
  std::vector<Toleration> tolerations;
  std::vector<HostPort> host_ports;
  /// One for each container and init container, with its tag.
  std::vector<std::string> images;
  std::vector<std::string> volume_images;
  /// What its node must declare.
  std::vector<std::string> node_features;
  PodAffinity pod_affinity;
  PodAffinity pod_anti_affinity;
  std::vector<SpreadConstraint> spread;
  std::vector<ClaimUse> claims;
  std::vector<InlineDisk> disks;
  /// Set if troupe cannot read the pod, or lacks a feature that it asks for.
  std::optional<Hold> hold;

  bool has_volumes() const { return !claims.empty() || !disks.empty(); }
  bool operator==(const Constraints&) const = default;
};

}  // namespace troupe
