#pragma once

#include <span>
#include <string_view>

namespace troupe {

/// The keys of one part of a Kubernetes object, separated by spaces.
struct KnownFields {
  /// A kind, with its API group where that must tell it from another, or a name for a part.
  std::string_view shape;
  /// The keys that scheduling reads. `key:Shape` says that the value, or each item of it, has that shape.
  std::string_view read;
  std::string_view others;
};

std::span<const KnownFields> known_fields();

}  // namespace troupe
