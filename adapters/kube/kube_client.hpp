#pragma once

#include <deque>

#include "adapters/kube/bind_writer.hpp"
#include "adapters/kube/call_pump.hpp"
#include "adapters/kube/discovery.hpp"
#include "adapters/kube/event_writer.hpp"
#include "adapters/kube/lease_client.hpp"
#include "adapters/kube/reflector.hpp"
#include "adapters/kube/status_writer.hpp"
#include "core/config/config.hpp"

namespace troupe {

/// The Kubernetes adapter without its actor: the callers, wired to one pump and one cache.
class KubeClient {
 public:
  /// The references must outlive the client.
  KubeClient(Transport& transport, const ClientConfig& config, const Environment& environment, OpenBinds& open_binds,
             Instant now);
  KubeClient(const KubeClient&) = delete;
  KubeClient& operator=(const KubeClient&) = delete;

  /// Starts to list and watch, unless it does already.
  void follow();
  /// Stops following, forgets the cache, and starts no more writes.
  void stand_down();
  /// Whether every kind has been listed.
  bool synced() const;
  void write(std::vector<Binding> new_binds, std::vector<StatusWrite> new_statuses, Instant now);

  Mirror mirror;
  LeaseClient leases;
  Discovery discovery;
  BindWriter binds;
  StatusWriter statuses;
  EventWriter events;
  CallPump pump;

 private:
  std::deque<Reflector> reflectors_;
  bool following_ = false;
};

}  // namespace troupe
