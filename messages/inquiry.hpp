#pragma once

#include <functional>

#include "messages/scheduling_actors.hpp"

namespace troupe {

class Ledger;
class Profiles;

/// A query on the current ledger, sent from the HTTP server through the manager to the inspector. The reply is
/// what `answer` returns, or an error if this process is not scheduling. `answer` runs on the inspector's own replica,
/// and must leave it as it was. Safe to repeat.
struct Inquiry {
  std::function<std::string(Ledger&, const Profiles&)> answer;
};

using InquiryListener = Actor<caf::result<std::string>(Inquiry)>;
using InspectorActor = Actor<caf::result<void>(Tick)>::extend_with<InquiryListener, LogListener>;

}  // namespace troupe

TROUPE_LOCAL_MESSAGE(Inquiry)
