#pragma once

#include <functional>
#include <memory>

#include "adapters/kube/connection.hpp"
#include "adapters/kube/transport.hpp"

namespace troupe {

/// For `simulate`: each request ends before `start` returns, so that the virtual clock stands still meanwhile and a
/// run repeats exactly.
std::unique_ptr<Transport> make_blocking_transport(Connection connection, std::function<void()> on_replies);

}  // namespace troupe
