#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "core/model/fields.hpp"
#include "core/model/flat_map.hpp"
#include "core/model/quantity.hpp"

namespace troupe {

/// As semver.org spells it.
struct SemanticVersion {
  std::string text;

  bool operator==(const SemanticVersion&) const = default;
};

using DeviceAttribute = std::variant<std::int64_t, bool, std::string, SemanticVersion>;

// Debian's Abseil hashes only a variant of its own.
template <class Hash>
Hash AbslHashValue(Hash state, const DeviceAttribute& attribute) {  // NOLINT(readability-identifier-naming)
  return std::visit([&](const auto& held) { return Hash::combine(std::move(state), held); }, attribute);
}

/// What a CEL selector can see of a device. Every name is `DOMAIN/NAME`.
struct DeviceDescription {
  std::string driver;
  bool allow_multiple_allocations = false;
  FlatMap<DeviceAttribute> attributes;
  FlatMap<Quantity> capacity;

  bool operator==(const DeviceDescription&) const = default;
};

}  // namespace troupe
