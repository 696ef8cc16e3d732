#pragma once

#include "core/status/quota_profiles.hpp"
#include "core/status/quota_reports.hpp"
#include "messages/protocol.hpp"

namespace troupe {

// QuotaNews and ProfileNews go from the binder to the controllers. Both are safe to repeat.

using QuotaControllerActor = Actor<caf::result<void>(QuotaNews), caf::result<void>(Tick)>;
using ProfileControllerActor = Actor<caf::result<void>(ProfileNews), caf::result<void>(Tick)>;

}  // namespace troupe

TROUPE_LOCAL_MESSAGE(QuotaNews)
TROUPE_LOCAL_MESSAGE(ProfileNews)
