#pragma once

#include <httplib.h>

#include "adapters/http/http_server.hpp"
#include "adapters/kube/api.hpp"
#include "core/explain/forecast.hpp"

namespace troupe {

// Helpers for the route handlers. A handler that throws InputError gives 400, StaleConfig 412, and any other exception
// 503.

using HttpIn = const httplib::Request&;
using HttpOut = httplib::Response&;

void refuse(HttpOut response, int status, std::string_view message);

/// Runs `inquiry` on the ledger and replies with its JSON. An empty result gives a 404 with the message `if_empty`.
void reply_to_inquiry(HttpOut response, const Backend& backend, Inquire inquiry, std::string_view if_empty = {});

/// Counts the connection against `limit` until it closes. At the limit, replies 429 and returns false.
bool take_slot(std::atomic<int>& taken, int limit, HttpOut response);

/// Shared by the inquiries, which may outlive their requests.
using Forecasts = std::shared_ptr<Guarded<ForecastCache>>;

inline WallTime present_date(const Environment& environment) {
  return environment.date(std::chrono::steady_clock::now());
}

/// How soon a page may ask again.
inline std::int64_t refresh_seconds(std::chrono::steady_clock::duration pause) {
  return std::clamp<std::int64_t>(std::chrono::ceil<std::chrono::seconds>(pause).count(), 2, 120);
}

void add_simulator_routes(httplib::Server& server, const Backend& backend, Environment& environment);
void add_explain_routes(httplib::Server& server, const Backend& backend, Environment& environment,
                        const Forecasts& forecasts);
void add_quota_routes(httplib::Server& server, const Backend& backend);
/// Jobs, pods, queues, quotas, nodes and evictions.
void add_view_routes(httplib::Server& server, const Backend& backend, Environment& environment,
                     const Forecasts& forecasts);

/// The web page is static, and holds no cluster data.
void reply_with_page(HttpOut response);

}  // namespace troupe
