#include "adapters/kube/kube_client.hpp"

namespace troupe {

KubeClient::KubeClient(Transport& transport, const ClientConfig& config, const Environment& environment,
                       OpenWrites& open, Instant now)
    : binds{open.binds, mirror.cache, now},
      evictions{open.evictions, mirror.cache, environment, now},
      statuses{mirror.cache, environment},
      events{environment.identity},
      pump{transport, config.qps, config.burst} {
  mirror.cache.on_pod = [this](const Pod& pod, bool removed) {
    binds.pod_changed(pod, removed);
    evictions.pod_changed(pod, removed);
    statuses.pod_changed(pod, removed);
  };
  pump.add_lane(leases, LaneKind::lease, 4);
  for (const auto& kind : all_kinds()) {
    pump.add_lane(reflectors_.emplace_back(kind.kind, mirror, environment.seed + reflectors_.size() + 1),
                  LaneKind::read, 1);
  }
  pump.add_lane(discovery, LaneKind::read, 1);
  pump.add_lane(evictions, LaneKind::side_write, 16);
  pump.add_lane(volumes, LaneKind::side_write, 16);
  pump.add_lane(binds, LaneKind::write, 64);
  pump.add_lane(statuses, LaneKind::write, 16);
  pump.add_lane(events, LaneKind::write, 16);
}

void KubeClient::follow() {
  if (std::exchange(following_, true)) return;
  for (auto& reflector : reflectors_) reflector.start();
}

void KubeClient::stand_down() {
  following_ = false;
  for (auto& reflector : reflectors_) {
    pump.cancel_calls_of(reflector);
    reflector.stop();
  }
  pump.permit_writes(Instant::min());
  mirror.cache.clear();
  mirror.warnings.clear();
  binds.clear();
  evictions.clear();
  volumes.clear();
  statuses.clear();
  events.clear();
}

bool KubeClient::synced() const { return std::ranges::all_of(reflectors_, &Reflector::synced); }

void KubeClient::write(PodWrites writes, Instant now) {
  for (auto& status : writes.statuses) statuses.set(std::move(status), now);
  for (auto& binding : writes.binds) {
    statuses.cancel(binding.pod->uid);
    binds.add(std::move(binding), now);
  }
  for (auto& eviction : writes.evictions) evictions.add(std::move(eviction), now);
  for (auto& volume : writes.volumes) volumes.add(std::move(volume), now);
}

}  // namespace troupe
