#include "adapters/memory/embedded_cluster.hpp"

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
  if (!pod || !pod->node.empty() || *pod->unscheduled == write.condition) return;
  if (*last_condition_ != write.condition) last_condition_ = write.condition;
  auto changed = *pod;
  changed.unscheduled = last_condition_;
  store(*pod, std::move(changed));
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

const Pod* EmbeddedCluster::current(const Pod& pod) const {
  const auto* found = cache_.find(pod);
  return found ? std::get<Shared<Pod>>(found->object).get() : nullptr;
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
