#pragma once

#include "messages/cluster.hpp"

// The handles of the scheduling actors. Their messages are only declared here, so that code which just passes handles
// on is not rebuilt when scheduling changes. To send or receive one, include messages/scheduling.hpp.

namespace troupe {

struct FollowLog;
struct LedgerUpdate;
struct LogUpdate;
struct Proposals;
struct ScheduleBatch;
struct SchedulerJoined;

using PodSchedulerActor = Actor<caf::result<void>(LogUpdate), caf::result<void>(ScheduleBatch)>;
using LogListener = Actor<caf::result<void>(LogUpdate)>;
using DispatcherActor = Actor<caf::result<void>(LedgerUpdate), caf::result<void>(SchedulerJoined),
                              caf::result<void>(FollowLog), caf::result<void>(Tick)>;
using ProposalListener = Actor<caf::result<void>(Proposals)>;
using BinderActor = Actor<caf::result<void>(Tick)>::extend_with<ClusterListener, ProposalListener>;

}  // namespace troupe
