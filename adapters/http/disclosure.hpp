#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <nlohmann/json.hpp>

#include "adapters/http/viewer.hpp"

namespace troupe {

/// Keeps from one reply the names in namespaces that its viewer may not read. For HTTP threads only.
class Disclosure {
 public:
  /// `namespaces` tells `research/train-7` from `example/gpu`. Both arguments must outlive this.
  Disclosure(const Viewer& viewer, const absl::flat_hash_set<std::string>& namespaces)
      : viewer_{viewer}, namespaces_{namespaces} {}

  bool sees(const std::string& ns);
  /// Replaces each hidden `NAMESPACE/NAME`, in strings at any depth.
  void redact(nlohmann::ordered_json& reply);
  /// Also drops the changes to hidden objects, and the nodes if those are hidden.
  void redact_explanation(nlohmann::ordered_json& reply);

 private:
  void redact_text(std::string& text);

  const Viewer& viewer_;
  const absl::flat_hash_set<std::string>& namespaces_;
  absl::flat_hash_map<std::string, bool> answers_;
};

}  // namespace troupe
