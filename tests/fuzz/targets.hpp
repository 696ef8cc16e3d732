#pragma once

#include <map>
#include <string>

namespace troupe::test {

/// Each takes any bytes, and returns whether they were accepted. It throws if the parser does anything but read or
/// refuse them. By the name of its folder under `samples/`.
const std::map<std::string, bool (*)(const std::string&)>& fuzz_targets();

}  // namespace troupe::test
