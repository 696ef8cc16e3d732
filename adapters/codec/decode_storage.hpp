#pragma once

#include "adapters/codec/field.hpp"

namespace troupe {

/// The class that a claim or a volume names. Nothing if it leaves that to the default.
std::optional<std::string> storage_class_of(const Field& object);

}  // namespace troupe
