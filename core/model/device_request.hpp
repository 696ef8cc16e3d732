#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/model/fields.hpp"
#include "core/model/flat_map.hpp"
#include "core/model/hold.hpp"
#include "core/model/shared.hpp"
#include "core/model/taint.hpp"

// What claims and pods ask of devices. Capacities and counters are in thousandths of their unit.

namespace troupe {

/// The annotations `gpu-fraction` and `gpu-memory`. At most one is above 0.
struct GpuFraction {
  static constexpr std::int64_t whole = 1'000'000'000;

  /// Of `whole`.
  std::int64_t part = 0;
  std::int64_t memory_bytes = 0;

  bool empty() const { return part == 0 && memory_bytes == 0; }
  bool operator==(const GpuFraction&) const = default;
};

/// A request's `exactly`, or one entry of its `firstAvailable`.
struct DeviceRequest {
  /// As results name it: `REQUEST` or `REQUEST/ENTRY`.
  std::string name;
  std::string device_class;
  /// CEL expressions.
  std::vector<std::string> selectors;
  std::int64_t count = 1;
  /// `allocationMode: All`.
  bool takes_all = false;
  bool admin_access = false;
  std::vector<Toleration> tolerations;
  /// The same as JSON, to copy to the results. Empty if there are none.
  std::string tolerations_json;
  FlatMap<std::int64_t> capacity;
  /// These two are set only where the request stands for a container's extended resource.
  std::string extended_resource;
  GpuFraction fraction;

  /// Whether a constraint or a config with that list of `requests` applies to it.
  bool is_among(const std::vector<std::string>& names) const {
    return names.empty() || std::ranges::any_of(names, [&](const std::string& each) {
             return name.starts_with(each) && (name.size() == each.size() || name[each.size()] == '/');
           });
  }
  bool operator==(const DeviceRequest&) const = default;
};

struct DeviceConstraint {
  std::vector<std::string> requests;
  std::string attribute;
  /// `distinctAttribute`, and not `matchAttribute`.
  bool is_distinct = false;

  bool operator==(const DeviceConstraint&) const = default;
};

struct DeviceConfig {
  std::vector<std::string> requests;
  /// The field `opaque`, as JSON.
  std::string opaque;
  bool is_from_class = false;

  bool operator==(const DeviceConfig&) const = default;
};

/// A claim's `spec.devices`.
struct ClaimSpec {
  /// The entries of each request, the most wanted first. None is empty.
  std::vector<std::vector<DeviceRequest>> requests;
  std::vector<DeviceConstraint> constraints;
  std::vector<DeviceConfig> config;
  /// Why troupe cannot allocate it, or empty.
  std::string unsupported;

  /// Null if there is none.
  const DeviceRequest* find(std::string_view name) const {
    for (const auto& entries : requests) {
      if (const auto found = std::ranges::find(entries, name, &DeviceRequest::name); found != entries.end())
        return &*found;
    }
    return nullptr;
  }
  bool operator==(const ClaimSpec&) const = default;
};

/// An entry of a pod's `spec.resourceClaims` that needs a claim.
struct PodClaim {
  std::string name;
  /// The claim's name. Empty until it has been made from the template.
  std::string claim;
  std::string claim_template;

  bool operator==(const PodClaim&) const = default;
};

/// What one container asks of an extended resource.
struct ContainerRequest {
  std::string container;
  std::string resource;
  /// Its name in a claim: `container-I-request-J`.
  std::string request;
  std::int64_t count = 0;

  bool operator==(const ContainerRequest&) const = default;
};

/// What a pod itself says of devices.
struct PodDevices {
  std::vector<PodClaim> claims;
  std::vector<ContainerRequest> extended;
  GpuFraction fraction;

  bool empty() const { return claims.empty() && extended.empty() && fraction.empty(); }
  bool operator==(const PodDevices&) const = default;
};

/// What a pod's claims ask for. It names no claim that only this pod would get, so replicas have equal ones.
struct DeviceDemand {
  struct Need {
    Shared<ClaimSpec> spec;
    /// The claim's namespace and name, if other pods use it too or it is allocated already.
    std::string key;

    bool operator==(const Need&) const = default;
  };

  /// One for each of the pod's claims, and then one for its extended resources if a class serves any.
  std::vector<Need> claims;
  bool has_extended = false;
  /// Why the pod cannot be tried on any node.
  std::optional<Hold> hold;

  bool empty() const { return claims.empty() && !hold; }
  bool operator==(const DeviceDemand&) const = default;
};

}  // namespace troupe
