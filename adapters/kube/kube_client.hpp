#pragma once

#include <deque>

#include "adapters/kube/bind_permission.hpp"
#include "adapters/kube/bind_writer.hpp"
#include "adapters/kube/claim_writer.hpp"
#include "adapters/kube/crd_follower.hpp"
#include "adapters/kube/event_writer.hpp"
#include "adapters/kube/eviction_writer.hpp"
#include "adapters/kube/lease_client.hpp"
#include "adapters/kube/object_client.hpp"
#include "adapters/kube/reflector.hpp"
#include "adapters/kube/request_sender.hpp"
#include "adapters/kube/result_writer.hpp"
#include "adapters/kube/status_writer.hpp"
#include "adapters/kube/volume_writer.hpp"
#include "core/config/config.hpp"

namespace troupe {

/// Writes in flight, which a restarted adapter takes over after a crash.
struct OpenWrites {
  OpenBinds binds;
  OpenEvictions evictions;
  OpenClaims claims;
};

/// The Kubernetes adapter without its actor: the reflectors and writers, sharing one request sender and one cache.
class KubeClient {
 public:
  /// The references must outlive the client.
  KubeClient(Transport& transport, const ClientConfig& config, const Controllers& controllers,
             const Environment& environment, OpenWrites& open, Instant now);
  KubeClient(const KubeClient&) = delete;
  KubeClient& operator=(const KubeClient&) = delete;

  /// Starts to list and watch, unless it does already.
  void follow();
  /// Relists nodes and pods, if they are being watched.
  void list_again();
  /// Makes `synced` false until the cache holds everything written before this call.
  void catch_up(Instant now);

  /// Whether troupe itself is to bind pods.
  void set_binds(bool binds_pods);
  /// Stops the watches, clears the cache, and starts no more writes.
  void stand_down();
  /// Takes the replies that have come, and starts and stops the kinds whose CRDs have come or gone.
  void receive(Instant now);
  /// Whether every kind has been listed, and none has fallen behind the others.
  bool synced() const;
  void write(PodWrites writes, Instant now);
  WriteResults take_results() {
    return {binds.take_results(), evictions.take_results(), volumes.take_failures(), claims.take_results()};
  }
  /// Call only once the cache is synced.
  PodWrites unsettled() {
    return {.binds = binds.unsettled(),
            .evictions = evictions.unsettled(),
            .statuses = statuses.unsettled(),
            .claims = claims.unsettled()};
  }

  /// Queues and Commands, PodGroups, and quotas have separate clients, so that one backlog does not block the others.
  ObjectClient& calls_for(Kind kind);

  ReflectorCache mirror;
  LeaseClient leases;
  BindWriter binds;
  EvictionWriter evictions;
  VolumeWriter volumes{mirror.cache};
  ClaimWriter claims;
  StatusWriter statuses;
  EventWriter events;
  ResultWriter results;
  RequestSender pump;

 private:
  bool are_all_listed() const;
  void review_gaps(Instant now);
  void review_permission(Instant now);

  ObjectClient queue_calls_;
  ObjectClient group_calls_;
  ObjectClient quota_calls_;
  BindPermission permission_;
  std::deque<Reflector> reflectors_;
  std::optional<CrdFollower> crds_;
  Instant now_;
  bool following_ = false;
  /// All kinds are catching up, because one had a gap.
  bool is_catching_up_ = false;
};

}  // namespace troupe
