#pragma once

#include <optional>

#include <sys/types.h>

namespace troupe {

/// The user that owns the other end of a local TCP connection. Nothing if that end is closed or on another machine.
std::optional<uid_t> peer_user_of(int socket);

}  // namespace troupe
