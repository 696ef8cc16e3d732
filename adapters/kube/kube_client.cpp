#include "adapters/kube/kube_client.hpp"

#include "runtime/log.hpp"

namespace troupe {

KubeClient::KubeClient(Transport& transport, const ClientConfig& config, const Controllers& controllers,
                       const Environment& environment, OpenWrites& open, Instant now)
    : binds{open.binds, mirror.cache, now},
      evictions{open.evictions, mirror.cache, environment, now},
      statuses{mirror.cache, environment},
      events{environment.identity},
      pump{transport, config.qps, config.burst},

      now_{now} {
  mirror.cache.on_pod = [this](const Pod& pod, bool removed) {
    binds.pod_changed(pod, removed);
    evictions.pod_changed(pod, removed);
    statuses.pod_changed(pod, removed);
    if (pod.needs_node() && !removed) crds_->ask_for_crds_of(pod, now_);
  };
  pump.add_lane(leases, LaneKind::lease, 4);
  for (const auto& kind : all_kinds()) {
    pump.add_lane(reflectors_.emplace_back(kind.kind, mirror, environment.seed + reflectors_.size() + 1),
                  LaneKind::read, 1);
  }
  crds_.emplace(controllers, environment, pump, reflectors_, mirror.cache);
  pump.add_lane(evictions, LaneKind::side_write, 16);
  pump.add_lane(volumes, LaneKind::side_write, 16);
  // Few at a time, so that they take little from a backlog of binds, and yet never wait for its end.
  pump.add_lane(quota_calls_, LaneKind::side_write, 4);
  pump.add_lane(queue_calls_, LaneKind::side_write, 1);
  pump.add_lane(group_calls_, LaneKind::side_write, 2);
  // More would not be faster, and each takes a connection.
  pump.add_lane(binds, LaneKind::write, 32);
  pump.add_lane(statuses, LaneKind::write, 16);
  pump.add_lane(results, LaneKind::write, 4);
  pump.add_lane(events, LaneKind::write, 16);
}

void KubeClient::follow() {
  if (std::exchange(following_, true)) return;
  for (auto& reflector : reflectors_) {
    if ((bit_of(reflector.kind()) & custom_kinds) == 0) reflector.start();
  }
  crds_->start();
}

void KubeClient::list_again() {
  for (auto& reflector : reflectors_) {
    if (!reflector.is_on() || (reflector.kind() != Kind::node && reflector.kind() != Kind::pod)) continue;
    pump.cancel_calls_of(reflector);
    reflector.start();
  }
}

void KubeClient::catch_up(Instant now) {
  for (auto& reflector : reflectors_) {
    if (!reflector.is_on()) continue;
    pump.cancel_calls_of(reflector);
    reflector.catch_up(now);
  }
}

void KubeClient::receive(Instant now) {
  now_ = now;
  pump.receive(now);
  if (following_) crds_->review();
}

ObjectClient& KubeClient::calls_for(Kind kind) {
  if ((bit_of(kind) & quota_kinds) != 0) return quota_calls_;
  return kind == Kind::pod_group || kind == Kind::co_group ? group_calls_ : queue_calls_;
}

void KubeClient::stand_down() {
  following_ = false;
  for (auto& reflector : reflectors_) {
    pump.cancel_calls_of(reflector);
    reflector.stop();
  }
  crds_->stop();
  for (auto* calls : {&queue_calls_, &group_calls_, &quota_calls_}) calls->clear();
  pump.permit_writes(Instant::min());
  mirror.cache.clear();
  mirror.warnings.clear();
  binds.clear();
  evictions.clear();
  volumes.clear();
  statuses.clear();
  events.clear();
  results.clear();
}

bool KubeClient::synced() const {
  const auto is_listed = [](const Reflector& each) { return !each.is_on() || each.synced(); };
  return following_ && crds_->is_current() && std::ranges::all_of(reflectors_, is_listed);
}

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
