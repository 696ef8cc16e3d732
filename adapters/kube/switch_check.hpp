#pragma once

#include "adapters/kube/api_session.hpp"
#include "core/explain/switch_check.hpp"

namespace troupe {

/// Asks the server whether the user, or the caller if that is empty, may do all that troupe would with these kinds.
/// Throws std::runtime_error.
void check_permissions(ApiSession& api, const std::string& user, const SchedulerConfig& config, KindSet served,
                       SwitchFindings& findings);

/// Finds other schedulers by their pods and, with an API server, by their Leases.
void check_other_schedulers(ApiSession* api, const Ledger& ledger, const SchedulerConfig& config, WallTime now,
                            SwitchFindings& findings);

}  // namespace troupe
