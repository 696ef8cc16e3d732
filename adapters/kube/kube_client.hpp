#pragma once

#include <deque>

#include "adapters/kube/bind_writer.hpp"
#include "adapters/kube/call_pump.hpp"
#include "adapters/kube/discovery.hpp"
#include "adapters/kube/event_writer.hpp"
#include "adapters/kube/eviction_writer.hpp"
#include "adapters/kube/lease_client.hpp"
#include "adapters/kube/reflector.hpp"
#include "adapters/kube/status_writer.hpp"
#include "adapters/kube/volume_writer.hpp"
#include "core/config/config.hpp"

namespace troupe {

/// What one adapter leaves to the next if it crashes.
struct OpenWrites {
  OpenBinds binds;
  OpenEvictions evictions;
};

/// The Kubernetes adapter without its actor: the callers, wired to one pump and one cache.
class KubeClient {
 public:
  /// The references must outlive the client.
  KubeClient(Transport& transport, const ClientConfig& config, const Environment& environment, OpenWrites& open,
             Instant now);
  KubeClient(const KubeClient&) = delete;
  KubeClient& operator=(const KubeClient&) = delete;

  /// Starts to list and watch, unless it does already.
  void follow();
  /// Stops following, forgets the cache, and starts no more writes.
  void stand_down();
  /// Whether every kind has been listed.
  bool synced() const;
  void write(PodWrites writes, Instant now);
  WriteResults take_results() { return {binds.take_results(), evictions.take_results(), volumes.take_failures()}; }
  /// Call it only when the cache is whole.
  PodWrites unsettled() {
    return {.binds = binds.unsettled(), .evictions = evictions.unsettled(), .statuses = statuses.unsettled()};
  }

  Mirror mirror;
  LeaseClient leases;
  Discovery discovery;
  BindWriter binds;
  EvictionWriter evictions;
  VolumeWriter volumes{mirror.cache};
  StatusWriter statuses;
  EventWriter events;
  CallPump pump;

 private:
  std::deque<Reflector> reflectors_;
  bool following_ = false;
};

}  // namespace troupe
