#pragma once

#include <string>

namespace troupe {

/// A kind as kubectl takes it, such as `Job`, `jobs.batch` or `sts`, in lower case and the singular. It goes by
/// spelling, since there may be no API server to ask.
std::string singular_kind(const std::string& written);

}  // namespace troupe
