#pragma once

#include "core/federation/copy_syncer.hpp"
#include "core/federation/propagation.hpp"
#include "core/federation/store.hpp"

namespace troupe {

/// The copies of one federated type in all member clusters, and the sync state of each.
class TypeSyncer {
 public:
  struct MemberCache {
    /// The objects in the cluster that have the managed label.
    Store copies;
    /// A list or watch in the cluster has failed.
    bool is_unreadable = false;
    /// By object key.
    std::map<std::string, CopySyncer> sites;
  };

  /// The federated object to reconcile, and its context.
  struct SyncInput {
    /// The key of its copies in the member clusters.
    std::string key;
    /// The federated object and its FederatedNamespace. Each is null if it does not exist.
    const Tree* federated = nullptr;
    const Tree* space = nullptr;
    /// For a Namespace, its UID in the host cluster.
    std::string host_uid;
    /// The replica plan is pending, so the placement may be stale.
    bool is_undecided = false;
  };

  struct SyncResult {
    /// Each with the name of its member cluster.
    std::vector<std::pair<std::string, CopySyncer::Request>> requests;
    std::vector<Event> events;
    /// The federated object's new status, if it needs one.
    std::optional<Tree> status;
    /// The federated object is being deleted, and its finalizer can now be removed.
    bool is_released = false;
    Instant next = never;
  };

  explicit TypeSyncer(TypeConfig type) : type_{std::move(type)} {}

  /// The member clusters that are ready and reachable, by name.
  std::map<std::string, MemberCache> outposts;

  /// Reconciles one object. Pass the reply to each returned request to that cluster's `CopySyncer::settle`.
  SyncResult advance(const SyncInput& subject, std::span<const MemberState> members, Instant now, WallTime date);

 private:
  struct MemberSyncStatus {
    /// Absent if the cluster is left out of `status.clusters`.
    std::optional<std::string> status;
    bool is_pending = false;
    bool is_done = true;
  };

  MemberSyncStatus advance_in(const MemberState& member, const SyncInput& subject, const Placement& placement,
                              Instant now, SyncResult& course);

  TypeConfig type_;
};

}  // namespace troupe
