#pragma once

#include "adapters/http/object_source.hpp"
#include "adapters/kube/connection.hpp"

namespace troupe {

/// Asks the API server, on connections of its own, so that no reader holds up scheduling.
class LiveObjects final : public ObjectSource {
 public:
  explicit LiveObjects(Connection connection) : connection_{std::move(connection)} {}

  void list(Kind kind, const std::function<void(const Field&)>& visit) override;
  void watch(const Watcher& watcher) override;

 private:
  Connection connection_;
};

}  // namespace troupe
