#pragma once

#include "core/ledger/node_set.hpp"
#include "core/model/pod.hpp"

namespace troupe {

struct Gang;
struct QueueNode;

/// How gangs and queues count a pod. A terminating or finished pod is `none`.
enum class PodState : std::uint8_t { none, waiting, nominated, assumed, bound };

/// A pod in the ledger. Its address is stable until the pod is deleted.
struct PodRecord {
  /// With its claims worked into its demand. Mostly it is the very same as `watched`.
  Shared<Pod> pod;
  Shared<Pod> watched;
  /// What its Queue and quota pay for it on its node. Null if that is just its requests.
  std::shared_ptr<const Amounts> charge;
  /// The row on which it takes up room, bound or assumed.
  std::optional<NodeId> row;
  /// The row on which room is held for it while it waits.
  std::optional<NodeId> nominated;
  /// The log number at which the pod last changed in a way that plugins read.
  std::uint64_t changed_at = 0;
  /// At most one is set: a member's queue is its gang's.
  Gang* gang = nullptr;
  QueueNode* lone_in = nullptr;
  PodState state = PodState::none;
  /// troupe is its scheduler.
  bool served = false;
  /// It is terminating on a node, and not stuck.
  bool is_leaving = false;

  /// For a pod that is placed, or that a transaction has removed.
  const Amounts& charged() const { return charge ? *charge : pod->demand->requests; }
  bool assumed() const { return row && pod->node.empty(); }
  bool waiting() const { return !row && pod->needs_node(); }
  /// It is scheduled in the queues' order, and not handed out by the dispatcher.
  bool is_queued() const { return gang || lone_in; }
  bool is_placed() const { return state == PodState::assumed || state == PodState::bound; }
  /// It waits, and nothing in the pod itself keeps troupe from trying it.
  bool is_pending() const { return !is_placed() && state != PodState::none && served && !pod->gated; }
};

}  // namespace troupe
