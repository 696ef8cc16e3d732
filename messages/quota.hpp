#pragma once

#include "core/status/quota_profiles.hpp"
#include "core/status/quota_reports.hpp"
#include "messages/protocol.hpp"

namespace troupe {

// QuotaUpdates and ProfileUpdates go from the binder to the controllers. Both are safe to repeat.

using QuotaControllerActor = Actor<caf::result<void>(QuotaUpdates), caf::result<void>(Tick)>;
using ProfileControllerActor = Actor<caf::result<void>(ProfileUpdates), caf::result<void>(Tick)>;

}  // namespace troupe

TROUPE_LOCAL_MESSAGE(QuotaUpdates)
TROUPE_LOCAL_MESSAGE(ProfileUpdates)
