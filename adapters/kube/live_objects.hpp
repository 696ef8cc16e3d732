#pragma once

#include "adapters/http/object_source.hpp"
#include "adapters/kube/connection.hpp"

namespace troupe {

/// Reads from the API server on separate connections, so that clients of the HTTP API cannot hold up scheduling.
class LiveObjects final : public ObjectSource {
 public:
  explicit LiveObjects(Connection connection) : connection_{std::move(connection)} {}

  void list(Kind kind, const std::function<void(const Field&)>& visit) override;
  void list_claim_templates(const std::function<void(const Field&)>& visit) override;
  void watch(const Watcher& watcher) override;

 private:
  Connection connection_;
};

}  // namespace troupe
