#pragma once

#include "core/cel/value.hpp"
#include "core/model/device_description.hpp"

namespace troupe::cel {

/// The variable `device`. It borrows the description's strings.
Value device_value(const DeviceDescription& device);

}  // namespace troupe::cel
