#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/model/text.hpp"

namespace troupe {

/// The kinds of object that the scheduler watches, in the order of `Object`'s alternatives.
enum class Kind : std::uint8_t {
  node,
  pod,
#define TROUPE_KIND(kind, ...) kind,
#include "core/model/kinds.inc"
};

/// One bit for each Kind.
using KindSet = std::uint64_t;

constexpr KindSet bit_of(Kind kind) { return KindSet{1} << static_cast<unsigned>(kind); }

/// What a kind is watched for. All but `pods` are on only while the server has their kinds.
enum class Feature : std::uint8_t { pods, queues, gangs, quota, devices };

/// How the API names a Kind.
struct KindInfo {
  Kind kind;
  std::string_view name;
  std::string_view api_version;
  std::string_view plural;
  bool namespaced;
  /// What troupe does if it cannot list the kind. Empty if the kind is required.
  std::string_view if_hidden;
  Feature feature = Feature::pods;

  constexpr std::string_view group() const {
    const auto slash = api_version.find('/');
    return slash == std::string_view::npos ? "" : api_version.substr(0, slash);
  }
  /// As RBAC and kubectl name it, such as `csinodes.storage.k8s.io`.
  std::string resource() const { return group().empty() ? std::string{plural} : cat(plural, ".", group()); }
};

inline constexpr auto kind_infos = std::to_array<KindInfo>({
    {Kind::node, "Node", "v1", "nodes", false},
    {Kind::pod, "Pod", "v1", "pods", true},
#define TROUPE_KIND(kind, Type, change, ...) {Kind::kind, __VA_ARGS__},
#include "core/model/kinds.inc"
});
inline constexpr std::size_t kind_count = kind_infos.size();

constexpr const KindInfo& info_of(Kind kind) { return kind_infos.at(static_cast<std::size_t>(kind)); }

constexpr KindSet kinds_of(Feature feature) {
  KindSet kinds = 0;
  for (const auto& info : kind_infos) kinds |= info.feature == feature ? bit_of(info.kind) : 0;
  return kinds;
}

/// The kind, and the same resource in other API versions.
inline KindSet versions_of(Kind kind) {
  static constexpr auto versions = [] {
    std::array<KindSet, kind_count> all{};
    for (const auto& one : kind_infos) {
      for (const auto& other : kind_infos) {
        if (one.plural == other.plural && one.group() == other.group())
          all.at(static_cast<std::size_t>(one.kind)) |= bit_of(other.kind);
      }
    }
    return all;
  }();
  return versions.at(static_cast<std::size_t>(kind));
}

/// In the order of the table.
template <class Visit>
void for_each_kind(KindSet kinds, Visit visit) {
  for (; kinds != 0; kinds &= kinds - 1) visit(static_cast<Kind>(std::countr_zero(kinds)));
}

inline constexpr KindSet quota_kinds = kinds_of(Feature::quota);
inline constexpr KindSet queue_kinds = kinds_of(Feature::queues);
inline constexpr KindSet device_kinds = kinds_of(Feature::devices);
inline constexpr KindSet custom_kinds = queue_kinds | kinds_of(Feature::gangs) | quota_kinds | device_kinds;
inline constexpr KindSet topology_kinds =
    bit_of(Kind::kueue_topology) | bit_of(Kind::kueue_topology_beta1) | bit_of(Kind::kai_topology);
inline constexpr KindSet network_kinds = bit_of(Kind::hyper_node) | bit_of(Kind::cluster_topology) | topology_kinds;

/// The PodGroups of all dialects.
inline constexpr KindSet group_kinds = 0
#define TROUPE_KIND(...)
#define TROUPE_DIALECT(kind, ...) | bit_of(Kind::kind)
#include "core/model/kinds.inc"
    ;
/// Without all of these, no Queue's usage is known.
inline constexpr KindSet queue_usage_kinds = bit_of(Kind::queue) | (queue_kinds & group_kinds);

/// Minor versions of Kubernetes 1: the one whose scheduler troupe follows unless told of a later one, and the latest.
inline constexpr std::int32_t default_kubernetes_version = 34;
inline constexpr std::int32_t latest_kubernetes_version = 37;

/// What troupe cannot see of the cluster, or may not do in it.
struct ClusterAccess {
  /// There may be objects of these kinds, but troupe has never been able to list them.
  KindSet hidden = 0;
  /// The hidden kinds that RBAC forbids it to list.
  KindSet forbidden = 0;
  /// Their CRD is not installed, or their feature is turned off.
  KindSet absent = 0;
  /// Kinds whose own scheduler is running. troupe reads them but does not write them.
  KindSet yielded = 0;
  bool may_bind = true;
  std::int32_t kubernetes_version = default_kubernetes_version;

  bool operator==(const ClusterAccess&) const = default;
};

inline constexpr std::string_view volcano_scheduler = "volcano";
inline constexpr std::string_view koordinator_scheduler = "koord-scheduler";

}  // namespace troupe
