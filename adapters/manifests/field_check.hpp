#pragma once

#include "adapters/codec/field.hpp"

namespace troupe {

struct UnknownField {
  /// The same for every occurrence of this key in this part of an object.
  std::string place;
  Field field;
};

/// Looks for unknown keys in the parts of an object that scheduling reads. Throws FieldError for a near miss of a key
/// that it reads, and returns the others, which may come from a newer Kubernetes.
std::vector<UnknownField> check_fields(std::string_view kind, const Field& object,
                                       std::string_view qualified_kind = {});

}  // namespace troupe
