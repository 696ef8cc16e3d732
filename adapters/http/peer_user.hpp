#pragma once

#include <optional>

#include <sys/types.h>

namespace troupe {

/// The user who has the other end of a TCP connection within this machine. Nothing if that end is closed or elsewhere.
std::optional<uid_t> peer_user_of(int socket);

}  // namespace troupe
