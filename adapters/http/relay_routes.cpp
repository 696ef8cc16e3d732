#include "adapters/http/relay_routes.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

namespace troupe {
namespace {

constexpr std::array relayed_reply_headers{"Content-Type", "Content-Security-Policy", "ETag"};

/// Built anew, so that it cannot leave the path of a proxy in between, where the user's credentials count too.
std::string relayed_path(HttpIn request) {
  std::vector<std::string> segments = absl::StrSplit(request.path, '/');
  for (auto& segment : segments) {
    if (segment == "." || segment == "..") throw InputError{"a path may not hold . or .."};
    segment = url_escaped(segment);
  }
  std::vector<std::string> parameters;
  for (const auto& [name, value] : request.params)
    parameters.push_back(cat(url_escaped(name), "=", url_escaped(value)));
  return cat(join(segments, "/"), parameters.empty() ? "" : "?", join(parameters, "&"));
}

void relay_request(const Backend& backend, HttpIn request, HttpOut response) {
  HttpRequest onward{.method = request.method == "HEAD" ? std::string_view{"GET"} : request.method,
                     .path = relayed_path(request),
                     .body = request.body,
                     .accept = "*/*",
                     .wanted_headers = relayed_reply_headers};
  if (request.has_header("If-Match")) {
    const auto& tag = onward.headers["If-Match"] = request.get_header_value("If-Match");
    if (tag.empty() || std::ranges::any_of(tag, absl::ascii_iscntrl)) throw InputError{"If-Match is malformed"};
  }
  auto reply = backend.relay(onward);
  response.status = reply.status;
  response.body = std::move(reply.body);
  for (const auto& [name, value] : reply.headers) response.set_header(name, value);
}

}  // namespace

void add_relay_routes(httplib::Server& server, const Backend& backend) {
  const auto relay = [&backend](HttpIn request, HttpOut response) { relay_request(backend, request, response); };
  server.Get("/|/api/v1/.{1,1000}", relay);
  server.Post("/api/v1/schedulerconfiguration", relay);
  server.Put("/api/v1/reset", relay);
}

}  // namespace troupe
