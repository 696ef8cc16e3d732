#include "cli/version.hpp"

namespace troupe {

const char* version() { return TROUPE_VERSION; }

}  // namespace troupe
