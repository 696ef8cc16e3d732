#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace troupe {

/// Runs one command, and returns the exit status: 0 done, 1 failed, 2 bad usage or input. `program` is the name
/// that it was started by, without the folder.
int run_command_line(std::vector<std::string> arguments, std::ostream& out, std::ostream& err,
                     std::string_view program = "troupe");

}  // namespace troupe
