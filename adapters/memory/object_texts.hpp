#pragma once

#include <nlohmann/json.hpp>

#include "adapters/manifests/scenario.hpp"
#include "adapters/memory/embedded_cluster.hpp"

namespace troupe {

/// The embedded cluster's objects as full JSON, as an API server would send them: the input plus later changes.
class ObjectTexts {
 public:
  /// Both must outlive this.
  ObjectTexts(Scenario& scenario, const EmbeddedCluster& cluster);

  nlohmann::ordered_json of(const Object& current) const;

 private:
  nlohmann::ordered_json of_claim(const ResourceClaim& claim, const Scenario::Item* item) const;

  Scenario& scenario_;
  const EmbeddedCluster& cluster_;
  absl::flat_hash_map<std::pair<Kind, std::string>, const Scenario::Item*> items_;
  /// By UID, the names of the pods that ask for devices.
  absl::flat_hash_map<std::string, std::string> claim_owners_;
};

}  // namespace troupe
