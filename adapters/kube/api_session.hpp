#pragma once

#include "adapters/kube/connection.hpp"
#include "adapters/kube/object_client.hpp"
#include "adapters/kube/reflector.hpp"

namespace troupe {

/// One request at a time to the API server.
class ApiSession {
 public:
  explicit ApiSession(Connection connection);

  HttpReply send(HttpRequest request);

  // These throw std::runtime_error for any other failure.

  /// Nothing if the object is gone.
  std::optional<Object> call(const ObjectCall& call);

  /// Lists the kinds into the mirror. Those that the server does not have are marked absent.
  void list(std::initializer_list<Kind> kinds, Mirror& mirror);

  /// Visits a collection's objects, page by page. Returns its version, or nothing if the server does not have it.
  std::optional<std::string> visit(std::string_view api_version, std::string_view plural,
                                   const std::function<void(const Field&)>& visit);

 private:
  std::unique_ptr<Transport> transport_;
};

}  // namespace troupe
