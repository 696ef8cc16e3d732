#pragma once

#include "tests/support/queues.hpp"

// Each `spec`, `each` and `asks` is the inside of a flow map. The driver is d.io, and the class `gpu`.

namespace troupe::test {

inline constexpr std::string_view whole_gpu = "capacity: {memory: {value: 80Gi}}";
inline constexpr std::string_view shared_gpu =
    "allowMultipleAllocations: true, "
    "capacity: {memory: {value: 80Gi, requestPolicy: {default: 80Gi, validRange: {min: 1Mi, step: 1Mi}}}}";

inline Object gpu_class(std::string_view spec = "extendedResourceName: nvidia.com/gpu") {
  return custom_object(Kind::device_class, "gpu", spec, "");
}

/// A pool of one slice. `devices` are the items of a flow list.
inline Object pool_of(const std::string& name, std::string_view devices, std::string_view spec) {
  return custom_object(
      Kind::resource_slice, name,
      cat("driver: d.io, pool: {name: ", name, ", resourceSliceCount: 1}, devices: [", devices, "], ", spec), "");
}

/// The node's devices g0 and on.
inline Object gpus_on(const std::string& node, int count, std::string_view each = whole_gpu) {
  std::string devices;
  for (int i = 0; i < count; ++i) devices += cat("{name: g", i, ", ", each, "},");
  return pool_of(node, devices, "nodeName: " + node);
}

inline Object claim_with(const std::string& name, std::string_view devices, std::string_view rest = "") {
  return custom_object(Kind::resource_claim, name, cat("devices: {", devices, "}"), rest);
}

inline Object claim_for(const std::string& name, std::string_view asks = "", std::string_view rest = "") {
  return claim_with(name, cat("requests: [{name: gpu, exactly: {deviceClassName: gpu, ", asks, "}}]"), rest);
}

inline PodBuilder using_claims(PodBuilder builder, const std::vector<std::string>& names) {
  std::string entries;
  for (const auto& name : names) entries += cat("{name: ", name, ", resourceClaimName: ", name, "},");
  return builder.spec(cat("resourceClaims: [", entries, "]"));
}

/// The pod, and a claim of its name.
inline std::vector<Object> with_claim(const PodBuilder& builder, std::string_view asks = "") {
  const auto name = builder.json()["metadata"]["name"].get<std::string>();
  return {claim_for(name, asks), using_claims(builder, {name})};
}

/// Such as `n1/g0 n1/g1`.
inline std::string devices_in(const Allocation& allocation) {
  std::vector<std::string> names;
  names.reserve(allocation.results.size());
  for (const auto& result : allocation.results) names.push_back(cat(result.pool, "/", result.device));
  return join(names, " ");
}

}  // namespace troupe::test
