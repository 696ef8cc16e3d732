#pragma once

#include <filesystem>
#include <string>

namespace troupe {

/// All bytes of a file, or of standard input for "-", unpacked if they are gzip. Throws InputError, also if there are
/// more than `limit`.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

/// Converts UTF-8 or UTF-16 (either byte order) to UTF-8 without a byte order mark. Throws LineError.
std::string to_utf8(std::string bytes);

}  // namespace troupe
