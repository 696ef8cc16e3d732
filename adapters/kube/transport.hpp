#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "adapters/kube/connection.hpp"
#include "core/model/time.hpp"

namespace troupe {

using RequestId = std::uint64_t;

struct HttpRequest {
  std::string_view method = "GET";
  /// From the server's root, with the query.
  std::string path;
  std::string body;
  std::string_view content_type = "application/json";
  std::string_view accept = "application/json";
  /// Just over the API server's own 60 s request timeout.
  Duration timeout = 65s;
  /// A successful reply comes in parts as it arrives.
  bool stream = false;
  /// The request fails without being sent if it cannot start by this time.
  Instant not_after = never;
  /// A second such deadline, which is read just before sending and so may move meanwhile.
  const std::atomic<Instant>* permit = nullptr;
  /// Further headers, by name. No value may hold a line break.
  std::map<std::string, std::string> headers;
  /// A header that repeats the connection's bearer token, for a server behind a proxy that removes Authorization.
  std::string_view token_header;
  /// The names of the headers to keep from the reply.
  std::span<const char* const> wanted_headers;
};

struct HttpReply {
  RequestId id = 0;
  /// 0 if no complete reply came.
  int status = 0;
  std::string body;
  /// Why no complete reply came.
  std::string error;
  /// False if the server surely never saw the request.
  bool sent = true;
  Duration retry_after{};
  /// More parts of a stream follow.
  bool partial = false;
  bool timed_out = false;
  /// Those of the request's `wanted_headers` that came.
  std::map<std::string, std::string> headers;

  bool ok() const { return status >= 200 && status < 300; }
};

/// HTTP to one server. No call blocks.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual void start(RequestId id, HttpRequest request) = 0;
  /// Replies that had already come may still be delivered.
  virtual void cancel(RequestId id) = 0;
  /// The replies since the last call. Streams pause while too much is left untaken.
  virtual std::vector<HttpReply> take() = 0;
};

/// Makes a transport that calls the function when it has replies.
using TransportFactory = std::function<std::unique_ptr<Transport>(Connection, std::function<void()> on_replies)>;

/// For one segment of a path, or one value of a query.
std::string url_escaped(std::string_view text);

}  // namespace troupe
