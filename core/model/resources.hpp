#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/model/flat_map.hpp"
#include "core/model/quantity.hpp"

namespace troupe {

namespace resource {
inline constexpr std::string_view cpu = "cpu";
inline constexpr std::string_view memory = "memory";
inline constexpr std::string_view storage = "ephemeral-storage";
inline constexpr std::string_view pods = "pods";
/// With a DeviceClass's name after it, the extended resource that every class serves.
inline constexpr std::string_view of_device_class = "deviceclass.resource.kubernetes.io/";
/// Device plugins offer whole GPUs under these names.
inline constexpr std::array<std::string_view, 2> gpus{"nvidia.com/gpu", "amd.com/gpu"};
}  // namespace resource

/// Resources as an object spells them.
using ResourceList = FlatMap<Quantity>;
/// Resources as the scheduler counts them: see `unit_of`. None is negative.
using Amounts = FlatMap<std::int64_t>;

/// How Amounts count 1 of the resource: as 1000 for cpu and extended resources, which may be split, and otherwise as 1.
std::int64_t unit_of(std::string_view name);
Amounts to_amounts(const ResourceList& list);

/// One of Amounts' values as a quantity. Only bytes get a suffix.
std::string amount_text(std::string_view name, std::int64_t amount);

bool is_huge_pages(std::string_view name);
/// Whether `spec.resources` may name it.
bool may_be_pod_level(std::string_view name);
/// A name with a domain other than Kubernetes' own, such as `nvidia.com/gpu`.
bool is_extended_resource(std::string_view name);

Amounts without_zeros(const Amounts& amounts);

/// Such as `cpu:4,memory:8Gi`, without zeros. `none` if that leaves nothing.
std::string amounts_text(const Amounts& amounts, std::string_view between, std::string_view none);

}  // namespace troupe
