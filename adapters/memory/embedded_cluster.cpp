#include "adapters/memory/embedded_cluster.hpp"

#include "adapters/memory/volume_controller.hpp"

namespace troupe {

void EmbeddedCluster::apply(const ObjectChange& change) {
  if (change.removed) {
    cache_.remove(kind_of(change.object), key_of(change.object));
  } else {
    cache_.put({change.object});
  }
}

BindResult EmbeddedCluster::bind(const Binding& binding) {
  const auto* pod = current(*binding.pod);
  if (!pod || pod->terminating) return {binding, BindOutcome::gone};
  if (pod->node == binding.node) return {binding, BindOutcome::bound};
  if (!pod->node.empty()) return {binding, BindOutcome::elsewhere, pod->node};
  if (pod->gated) return {binding, BindOutcome::refused, "the pod has scheduling gates"};
  if (auto refusal = bind_guard ? bind_guard(binding) : std::nullopt)
    return {binding, BindOutcome::refused, std::move(*refusal)};
  auto bound = *pod;
  bound.node = binding.node;
  bound.unscheduled = {};
  store(*pod, std::move(bound));
  return {binding, BindOutcome::bound};
}

void EmbeddedCluster::write_status(const StatusWrite& write) {
  const auto* pod = current(*write.pod);
  if (!pod || !pod->node.empty() || write.is_shown_by(*pod)) return;
  if (*last_condition_ != write.condition) last_condition_ = write.condition;
  auto changed = *pod;
  changed.unscheduled = last_condition_;
  changed.nominated_node = write.nominated_node.empty() ? Shared<std::string>{} : write.nominated_node;
  store(*pod, std::move(changed));
}

EvictionResult EmbeddedCluster::evict(const Eviction& eviction, Instant now) {
  const auto* pod = current(*eviction.victim);
  if (!pod) return {eviction, EvictionOutcome::gone};
  if (auto refusal = eviction_guard ? eviction_guard(eviction) : std::nullopt)
    return {eviction, EvictionOutcome::refused, std::move(*refusal)};
  auto dying = *pod;
  dying.terminating = true;
  dying.preempted = true;
  dying_.emplace(now + std::chrono::seconds{pod->node.empty() ? 0 : pod->grace_seconds}, eviction.victim);
  evictions_.push_back(eviction);
  ++writes_;
  cache_.put({Shared<Pod>{std::move(dying)}});
  return {eviction, EvictionOutcome::evicted};
}

std::optional<VolumeFailure> EmbeddedCluster::write_volume(const VolumeWrite& write) {
  const auto target = write.target();
  const auto* stored = cache_.find(kind_of(target), key_of(target));
  if (stored && write.is_shown_by(stored->object)) return std::nullopt;
  if (!stored || stored->object != target) return VolumeFailure{write.pod, cat(key_of(target), " has changed")};
  ++writes_;
  auto claim = *write.claim;
  if (write.volume) {
    auto volume = **write.volume;
    volume.claim = {claim.ns, claim.name, claim.uid};
    plays_volume_controller ? bind_claim(cache_, claim, volume) : cache_.put({Shared<Volume>{volume}});
  } else {
    claim.selected_node = write.node;
    cache_.put({Shared<Claim>{claim}});
    if (plays_volume_controller) provision(cache_, claim);
  }
  return std::nullopt;
}

Instant EmbeddedCluster::bury(Instant now) {
  for (; !dying_.empty() && dying_.begin()->first <= now; dying_.erase(dying_.begin())) {
    if (const auto& victim = *dying_.begin()->second; current(victim)) cache_.remove(Kind::pod, victim.full_name());
  }
  return dying_.empty() ? never : dying_.begin()->first;
}

LeaseReply EmbeddedCluster::call(const LeaseCall& call) {
  const auto key = cat(call.ns, "/", call.name);
  const auto known = leases_.find(key);
  if (!call.write) return known == leases_.end() ? LeaseReply{} : LeaseReply{known->second};
  if (call.write->stored != (known == leases_.end() ? "" : known->second.stored))
    return {.error = "the Lease has changed since it was read"};
  auto& lease = leases_[key] = *call.write;
  lease.stored = cat(++lease_versions_);
  return {lease};
}

const Explanation* EmbeddedCluster::explanation(const Pod& pod) const {
  const auto found = explanations_.find(pod.uid);
  return found == explanations_.end() ? nullptr : found->second.get();
}

void EmbeddedCluster::store(const Pod& before, Pod after) {
  ++writes_;
  if (before.unscheduled->empty()) ++pods_answered_;
  cache_.put({Shared<Pod>{std::move(after)}});
}

}  // namespace troupe
