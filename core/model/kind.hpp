#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace troupe {

/// The kinds of object that the scheduler follows, in the order of `Object`'s alternatives.
enum class Kind : std::uint8_t {
  node,
  pod,
  name_space,
  service,
  replica_set,
  stateful_set,
  replication_controller,
  disruption_budget,
  volume,
  claim,
  storage_class,
  csi_node,
  csi_driver,
  storage_capacity,
  volume_attachment,
  priority_class,
  queue,
  pod_group,
  co_group,
  command,
  quota,
  quota_profile,
  job,
};

/// One bit for each Kind.
using KindSet = std::uint32_t;

constexpr KindSet bit_of(Kind kind) { return KindSet{1} << static_cast<unsigned>(kind); }

inline constexpr KindSet quota_kinds = bit_of(Kind::quota) | bit_of(Kind::quota_profile);
/// The kinds that are followed only while Volcano's CRDs are installed.
inline constexpr KindSet volcano_kinds = bit_of(Kind::priority_class) | bit_of(Kind::queue) | bit_of(Kind::pod_group) |
                                         bit_of(Kind::command) | bit_of(Kind::job);
/// The kinds that are followed only while some CRD is.
inline constexpr KindSet custom_kinds = volcano_kinds | bit_of(Kind::co_group) | quota_kinds;

/// How the API names a Kind.
struct KindInfo {
  Kind kind;
  std::string_view name;
  std::string_view api_version;
  std::string_view plural;
  bool namespaced;
  /// What troupe does without the kind. Empty if it cannot do without.
  std::string_view if_hidden;

  /// As RBAC and kubectl name it, such as `csinodes.storage.k8s.io`.
  std::string resource() const;
};

std::span<const KindInfo> all_kinds();
const KindInfo& info_of(Kind kind);

/// What troupe cannot see of the cluster, or may not do in it.
struct ClusterAccess {
  /// There may be objects of these kinds, but troupe has never been able to list them.
  KindSet hidden = 0;
  /// Those of the hidden kinds that it lacks the permission for.
  KindSet forbidden = 0;
  /// Their CRD is not installed, or their feature is turned off.
  KindSet absent = 0;
  /// The scheduler that these belong to is running, so troupe stands back: it reads them, and writes none.
  KindSet yielded = 0;
  bool may_bind = true;

  bool operator==(const ClusterAccess&) const = default;
};

inline constexpr std::string_view volcano_scheduler = "volcano";
inline constexpr std::string_view koordinator_scheduler = "koord-scheduler";

}  // namespace troupe
