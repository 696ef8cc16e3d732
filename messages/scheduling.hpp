#pragma once

#include <caf/type_id.hpp>

#include "core/dispatch/unit.hpp"
#include "core/ledger/log.hpp"
#include "messages/cluster.hpp"

// Dispatcher -> pod scheduler -> binder -> dispatcher. What a pod scheduler sends or receives can cross the wire, so
// it names nodes and pods by name and UID, never by row.

namespace troupe {

/// Dispatcher to scheduler: a snapshot first, then every span of the log. Not safe to repeat.
struct LogUpdate {
  Epoch epoch = 0;
  LogSpan span;
};

/// Dispatcher to scheduler, after the log that it rests on. One is in flight at a time. Not safe to repeat.
struct Assignment {
  Epoch epoch = 0;
  std::uint64_t batch = 0;
  std::vector<Unit> units;
  bool explain = false;
};

/// Scheduler to binder: one proposal for each unit of an Assignment. A repeat is refused as a conflict.
struct Proposals {
  Epoch epoch = 0;
  std::uint64_t batch = 0;
  /// The scheduler's log number.
  Sequence view = 0;
  std::vector<Proposal> proposals;
};

/// Binder to dispatcher. The reply passes the adapter's credit on. Not safe to repeat.
struct LedgerUpdate {
  Epoch epoch = 0;
  LogSpan span;
  /// The batch that the verdicts answer, or 0. They hold as of the end of the span.
  std::uint64_t batch = 0;
  std::vector<Verdict> verdicts;
  /// The credit for more batches: false while enough binds wait to keep the API server busy.
  bool wants_more = true;
};

using PodSchedulerActor = Actor<caf::result<void>(LogUpdate), caf::result<void>(Assignment)>;

/// Scheduler service to dispatcher. Not safe to repeat.
struct SchedulerJoined {
  Epoch epoch = 0;
  PodSchedulerActor scheduler;
};

using DispatcherActor =
    Actor<caf::result<void>(LedgerUpdate), caf::result<void>(SchedulerJoined), caf::result<void>(Tick)>;
using ProposalListener = Actor<caf::result<void>(Proposals)>;
using BinderActor = Actor<caf::result<void>(Tick)>::extend_with<ClusterListener, ProposalListener>;

/// To the scheduler service, which replies with the config in force. Safe to repeat.
struct GetConfig {};

struct ConfigInForce {
  Shared<SchedulerConfig> config;
};

using SchedulerServiceActor = Actor<caf::result<ConfigInForce>(GetConfig)>;

// Out of line, so that only wire.cpp pays for the serialisation templates.
caf::error inspect(caf::serializer& sink, LogUpdate& message);
caf::error inspect(caf::deserializer& source, LogUpdate& message);
caf::error inspect(caf::serializer& sink, Assignment& message);
caf::error inspect(caf::deserializer& source, Assignment& message);
caf::error inspect(caf::serializer& sink, Proposals& message);
caf::error inspect(caf::deserializer& source, Proposals& message);

}  // namespace troupe

TROUPE_LOCAL_MESSAGE(LedgerUpdate)
TROUPE_LOCAL_MESSAGE(SchedulerJoined)
TROUPE_LOCAL_MESSAGE(GetConfig)
TROUPE_LOCAL_MESSAGE(ConfigInForce)

CAF_BEGIN_TYPE_ID_BLOCK(Wire, caf::first_custom_type_id)
CAF_ADD_TYPE_ID(Wire, (troupe::LogUpdate))
CAF_ADD_TYPE_ID(Wire, (troupe::Assignment))
CAF_ADD_TYPE_ID(Wire, (troupe::Proposals))
CAF_END_TYPE_ID_BLOCK(Wire)
