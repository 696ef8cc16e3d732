#pragma once

#include "adapters/kube/connection.hpp"
#include "adapters/kube/object_client.hpp"
#include "adapters/kube/reflector.hpp"

namespace troupe {

/// RBAC refuses the first page of a list.
struct ListForbidden : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A blocking API client that sends one request at a time.
class ApiSession {
 public:
  explicit ApiSession(Connection connection);

  HttpReply send(HttpRequest request);

  // The methods below throw std::runtime_error for any failure but a missing object or kind.

  /// Nothing if the object is gone.
  std::optional<Object> call(const ObjectCall& call);

  /// Lists the kinds into the mirror's cache. Kinds that the server does not serve are marked absent.
  void list(std::initializer_list<Kind> kinds, ReflectorCache& mirror);

  /// Visits a collection's objects, page by page. Returns the list's resourceVersion, or nothing after a 404.
  std::optional<std::string> visit(std::string_view api_version, std::string_view plural,
                                   const std::function<void(const Field&)>& visit);

 private:
  std::unique_ptr<Transport> transport_;
};

}  // namespace troupe
