#pragma once

#include "adapters/http/routes.hpp"

namespace troupe {

/// The page and the routes that it calls, answered by `backend.relay`.
void add_relay_routes(httplib::Server& server, const Backend& backend);

}  // namespace troupe
