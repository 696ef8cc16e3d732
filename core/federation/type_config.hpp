#pragma once

#include "core/federation/document.hpp"

namespace troupe {

/// One kind of object on an API server.
struct ApiType {
  std::string group;
  std::string version;
  std::string kind;
  std::string plural;
  bool namespaced = true;

  std::string api_version() const { return group.empty() ? version : cat(group, "/", version); }

  /// The path segments of the collection or, for `path_of`, of one object.
  std::vector<std::string> path(std::string_view ns = {}) const;
  std::vector<std::string> path_of(std::string_view key, std::string_view subresource = {}) const;

  bool operator==(const ApiType&) const = default;
};

namespace kubefed {
inline const ApiType type_configs{"core.kubefed.io", "v1beta1", "FederatedTypeConfig", "federatedtypeconfigs"};
inline const ApiType clusters{"core.kubefed.io", "v1beta1", "KubeFedCluster", "kubefedclusters"};
inline const ApiType preferences{"scheduling.kubefed.io", "v1alpha1", "ReplicaSchedulingPreference",
                                 "replicaschedulingpreferences"};
}  // namespace kubefed

/// The name of the FederatedTypeConfig for Namespaces. Without it no namespaced type is propagated.
inline constexpr std::string_view namespaces_config = "namespaces";

/// A FederatedTypeConfig, with its defaults.
struct TypeConfig {
  ApiType target;
  ApiType federated;

  /// Throws InputError if a type is invalid, the scopes disagree, or the name does not match the target type.
  static TypeConfig of(const Tree& object);

  bool is_of_namespaces() const { return target.group.empty() && target.plural == namespaces_config; }

  bool operator==(const TypeConfig&) const = default;
};

inline bool is_enabled(const Tree& type_config) {
  return !is_being_deleted(type_config) && text_at(type_config, "spec", "propagation") == "Enabled";
}

}  // namespace troupe
