#pragma once

#include <span>

#include "adapters/kube/connection.hpp"

namespace troupe {

/// Merges the files as kubectl does, and reads one context: the current one unless named. Throws InputError.
Connection read_kubeconfigs(std::span<const std::filesystem::path> files, std::string context_name);

/// The URL normalised for `Connection::server`, or nothing if it is invalid.
std::optional<std::string> normal_server_url(std::string url);

}  // namespace troupe
