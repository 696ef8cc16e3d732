#pragma once

#include <nlohmann/json.hpp>

#include "adapters/codec/field.hpp"
#include "core/model/object.hpp"

namespace troupe {

/// As quantities.
nlohmann::json encode_amounts(const Amounts& amounts);

/// The merge patch that turns one state of a quota or a profile into another, in the fields that troupe writes.
nlohmann::json quota_patch(const Object& before, const Object& after);

/// The whole object, to be created.
nlohmann::json encode_quota(const Quota& quota);

}  // namespace troupe
