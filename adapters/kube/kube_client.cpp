#include "adapters/kube/kube_client.hpp"

#include "runtime/log.hpp"

namespace troupe {

KubeClient::KubeClient(Transport& transport, const ClientConfig& config, const Controllers& controllers,
                       const Environment& environment, OpenWrites& open, Instant now)
    : binds{open.binds, mirror.cache, now},
      evictions{open.evictions, mirror.cache, environment, now},
      claims{open.claims, mirror, environment, now},
      statuses{mirror.cache, environment},
      events{environment.identity},
      pump{transport, config.qps, config.burst},

      now_{now} {
  mirror.cache.on_pod = [this](const Pod& pod, bool removed) {
    binds.pod_changed(pod, removed);
    evictions.pod_changed(pod, removed);
    statuses.pod_changed(pod, removed);
    crds_->pod_changed(pod, removed, now_);
  };
  mirror.cache.on_claim = [this](const ResourceClaim& claim, bool removed) { claims.claim_changed(claim, removed); };
  pump.add_lane(leases, LaneKind::lease, 4);
  for (const auto& kind : kind_infos) {
    pump.add_lane(reflectors_.emplace_back(kind.kind, mirror, environment.seed + reflectors_.size() + 1),
                  LaneKind::read, 1);
  }
  crds_.emplace(controllers, environment, pump, reflectors_, mirror.cache);
  pump.add_lane(permission_, LaneKind::read, 1);
  pump.pause_writes(true);
  pump.add_lane(evictions, LaneKind::side_write, 16);
  pump.add_lane(volumes, LaneKind::side_write, 16);
  pump.add_lane(claims, LaneKind::side_write, 32);
  // Low concurrency in separate lanes: these barely slow a backlog of binds, and do not wait for it to drain.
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
  if (!following_) return;
  const bool was_by_sums = mirror.cache.access.kubernetes_version >= largest_of_sums_from;
  crds_->review(now);
  mirror.decoder.set_kubernetes_version(mirror.cache.access.kubernetes_version);
  if (was_by_sums != (mirror.cache.access.kubernetes_version >= largest_of_sums_from)) list_again();
  review_gaps(now);
  review_permission(now);
  claims.set_synced(synced() && (mirror.cache.access.hidden & bit_of(Kind::resource_claim)) == 0);
}

/// If one watch missed events, the others may have too without reporting it yet. All must catch up, so that a new pod
/// is not scheduled against stale nodes.
void KubeClient::review_gaps(Instant now) {
  std::vector<Reflector*> others;
  for (auto& reflector : reflectors_) {
    if (!reflector.take_recovery()) others.push_back(&reflector);
  }
  if (others.size() < reflectors_.size() && !std::exchange(is_catching_up_, true)) {
    for (auto* reflector : others) {
      if (!reflector->is_on()) continue;
      pump.cancel_calls_of(*reflector);
      reflector->catch_up(now);
    }
  }
  const bool is_whole = are_all_listed();
  is_catching_up_ &= !is_whole;
  pump.pause_writes(!is_whole);
}

void KubeClient::review_permission(Instant now) {
  if (binds.take_forbidden()) permission_.recheck(now);
  if (permission_.is_awaited()) return;
  mirror.cache.access.may_bind = permission_.is_granted();
  evictions.release(permission_.is_granted(), now);
}

void KubeClient::set_binds(bool binds_pods) {
  if (!binds_pods) pump.cancel_calls_of(permission_);
  permission_.set_needed(binds_pods);
}

ObjectClient& KubeClient::calls_for(Kind kind) {
  if ((bit_of(kind) & quota_kinds) != 0) return quota_calls_;
  return (bit_of(kind) & group_kinds) != 0 ? group_calls_ : queue_calls_;
}

void KubeClient::stand_down() {
  following_ = false;
  mirror.cache.clear();
  for (auto& reflector : reflectors_) {
    pump.cancel_calls_of(reflector);
    reflector.reset(false);
  }
  crds_->stop();
  set_binds(false);
  is_catching_up_ = false;
  pump.pause_writes(true);
  for (auto* calls : {&queue_calls_, &group_calls_, &quota_calls_}) calls->clear();
  pump.permit_writes(Instant::min());
  mirror.warnings.clear();
  binds.clear();
  evictions.clear();
  volumes.clear();
  claims.clear();
  statuses.clear();
  events.clear();
  results.clear();
}

bool KubeClient::are_all_listed() const {
  return std::ranges::all_of(reflectors_, [](const Reflector& each) { return !each.is_on() || each.synced(); });
}

bool KubeClient::synced() const { return following_ && crds_->is_current() && are_all_listed(); }

void KubeClient::write(PodWrites writes, Instant now) {
  for (auto& status : writes.statuses) statuses.set(std::move(status), now);
  for (auto& binding : writes.binds) {
    statuses.cancel(binding.pod->uid);
    binds.add(std::move(binding), now);
  }
  for (auto& plan : writes.evictions) evictions.add(std::move(plan));
  if (!writes.evictions.empty()) permission_.recheck(now);
  review_permission(now);
  for (auto& volume : writes.volumes) volumes.add(std::move(volume), now);
  for (auto& claim : writes.claims) claims.add(std::move(claim), now);
}

}  // namespace troupe
