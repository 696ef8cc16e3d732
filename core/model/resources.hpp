#pragma once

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
}  // namespace resource

/// Resources as an object spells them.
using ResourceList = FlatMap<Quantity>;
/// Resources as the scheduler counts them: cpu in millicores, the rest in whole units, none negative.
using Amounts = FlatMap<std::int64_t>;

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
