#pragma once

#include <functional>
#include <memory>

#include "adapters/kube/connection.hpp"
#include "adapters/kube/transport.hpp"

namespace troupe {

/// libcurl on a thread of its own. That thread calls `on_replies` when there is something to take, and not again
/// until it has been taken.
std::unique_ptr<Transport> make_curl_transport(Connection connection, std::function<void()> on_replies);

}  // namespace troupe
