#pragma once

#include "core/model/device_request.hpp"
#include "core/model/fields.hpp"
#include "core/model/resources.hpp"

namespace troupe {

/// What Queues and quotas count for a pod whose charge depends on its node and devices.
struct Charges {
  /// No placement costs less.
  Amounts least;
  /// Its demand for a fair share: each request's first entry, and every GPU model that it could run on.
  Amounts wanted;

  bool operator==(const Charges&) const = default;
};

/// The resources that a pod uses on its node.
struct Demand {
  /// Only amounts above zero.
  Amounts requests;
  /// With a nominal request for containers that state none. Scores read these; filters do not.
  std::int64_t padded_cpu = 0;
  std::int64_t padded_memory = 0;
  /// The part of `requests` that is RuntimeClass overhead.
  Amounts overhead;

  // The ledger works the rest out from the pod's claims and the cluster's devices.
  Shared<DeviceDemand> devices;
  /// Absent if Queues and quotas just count `requests`.
  std::optional<Charges> charges;

  /// What limits are checked against before the pod has a node.
  const Amounts& least() const { return charges ? charges->least : requests; }
  const Amounts& wanted() const { return charges ? charges->wanted : requests; }

  bool operator==(const Demand&) const = default;
};

}  // namespace troupe
