#pragma once

namespace troupe {

const char* version();

}  // namespace troupe
