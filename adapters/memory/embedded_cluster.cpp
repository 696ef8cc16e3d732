#include "adapters/memory/embedded_cluster.hpp"

#include "adapters/memory/volume_controller.hpp"
#include "core/explain/result_annotations.hpp"
#include "core/model/pod_life.hpp"

namespace troupe {

namespace {

/// A quota's patch changes either its spec or its figures.
Object patched(const Object& stored, const ObjectCall& call) {
  const auto* wanted = as<Quota>(call.object);
  if (!wanted) return call.object;
  auto quota = *as<Quota>(stored);
  if (wanted->spec == as<Quota>(call.before.value())->spec) {
    quota.published = wanted->published;
  } else {
    quota.spec = wanted->spec;
    quota.spec.weight.fill_from(quota.spec.max);
  }
  return Shared<Quota>{std::move(quota)};
}

}  // namespace

void EmbeddedCluster::apply(const ObjectChange& change) {
  if ((bit_of(kind_of(change.object)) & quota_kinds) != 0) cache_.access.absent &= ~quota_kinds;
  if (kind_of(change.object) == Kind::kai_group) cache_.access.absent &= ~bit_of(Kind::kai_group);
  if (!change.removed) {
    if (const auto* claim = as<ResourceClaim>(change.object)) claims_.note(*claim);
    cache_.put({stamped(change.object)});
    return;
  }
  cache_.remove(kind_of(change.object), key_of(change.object));
  if (const auto* pod = as<Pod>(change.object)) claims_.release(*pod);
}

void EmbeddedCluster::settle() {
  settle_claims(cache_);
  claims_.serve_all();
}

void EmbeddedCluster::wipe() {
  for (std::size_t kind = 0; kind < kind_count; ++kind) cache_.replace(static_cast<Kind>(kind), {});
  explanations_.clear();
  results_.clear();
  evictions_.clear();
  dying_.clear();
  claims_.clear();
}

BindResult EmbeddedCluster::bind(const Binding& binding, Instant now) {
  const auto* pod = current(*binding.pod);
  if (!pod || pod->terminating) return {binding, BindOutcome::gone};
  if (pod->node == binding.node) return {binding, BindOutcome::bound};
  if (!pod->node.empty()) return {binding, BindOutcome::elsewhere, pod->node};
  if (pod->gated) return {binding, BindOutcome::refused, "the pod has scheduling gates"};
  if (auto refusal = bind_guard ? bind_guard(binding) : std::nullopt)
    return {binding, BindOutcome::refused, std::move(*refusal)};
  auto bound = as_bound(*pod, binding.node, date_at(now), binding.backfills && marks_backfills);
  store(*pod, kubelet ? kubelet->start(std::move(bound), date_at(now)) : std::move(bound));
  return {binding, BindOutcome::bound};
}

void EmbeddedCluster::write_status(const StatusWrite& write) {
  const auto* pod = current(*write.pod);
  if (!pod || !pod->node.empty() || write.is_shown_by(*pod)) return;
  if (*last_condition_ != write.condition) last_condition_ = write.condition;
  auto changed = *pod;
  changed.unscheduled = last_condition_;
  changed.has_queue_gate &= !write.lifts_queue_gate();
  changed.nominated_node = write.nominated_node.empty() ? Shared<std::string>{} : write.nominated_node;
  store(*pod, std::move(changed));
}

std::vector<EvictionResult> EmbeddedCluster::evict(const EvictionPlan& plan, Instant now) {
  std::optional<std::string> refusal;
  const auto refused = std::ranges::find_if(plan, [&](const Eviction& eviction) {
    refusal = eviction_guard && current(*eviction.victim) ? eviction_guard(eviction) : std::nullopt;
    return refusal.has_value();
  });
  const auto* culprit = refusal ? &*refused : &plan.front();
  if (!refusal && culprit->asks && current(*culprit->victim) && !draw_on_budgets(*culprit->victim))
    refusal = "its disruption budget allows no eviction";
  std::vector<EvictionResult> results;
  for (const auto& eviction : plan) {
    const auto failure = &eviction == culprit ? EvictionOutcome::refused : EvictionOutcome::cancelled;
    results.push_back(refusal ? EvictionResult{eviction, failure, *refusal} : remove(eviction, now));
  }
  return results;
}

EvictionResult EmbeddedCluster::remove(const Eviction& eviction, Instant now) {
  const auto* pod = current(*eviction.victim);
  if (!pod) return {eviction, EvictionOutcome::gone};
  dying_.emplace(now + std::chrono::seconds{pod->node.empty() ? 0 : pod->grace_seconds}, eviction.victim);
  evictions_.push_back(eviction);
  ++writes_;
  cache_.put({Shared<Pod>{as_evicting(*pod)}});
  return {eviction, EvictionOutcome::evicted};
}

bool EmbeddedCluster::draw_on_budgets(const Pod& victim) {
  for (const auto& each : cache_.list(Kind::disruption_budget)) {
    auto budget = *as<DisruptionBudget>(each);
    if (budget.ns != victim.ns || budget.selector.requirements.empty() || !budget.selector.matches(*victim.labels))
      continue;
    if (budget.allowed-- <= 0) return false;
    cache_.put({Shared<DisruptionBudget>{std::move(budget)}});
  }
  return true;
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

ClaimResult EmbeddedCluster::write_claim(const ClaimWrite& write) {
  auto result = claims_.write(write);
  if (result.failure.empty()) ++writes_;
  return result;
}

Instant EmbeddedCluster::advance(Instant now) {
  for (; !dying_.empty() && dying_.begin()->first <= now; dying_.erase(dying_.begin())) {
    const auto& victim = *dying_.begin()->second;
    if (!current(victim)) continue;
    apply({dying_.begin()->second, true});
    if (kubelet) kubelet->note_gone(victim, date_at(now));
  }
  return std::min(dying_.empty() ? never : dying_.begin()->first,
                  kubelet ? instant_of(kubelet->advance(date_at(now)), now, date_at(now)) : never);
}

ObjectReply EmbeddedCluster::answer(const ObjectCall& call) {
  if (auto reply = call_guard ? call_guard(call) : std::nullopt) return *reply;
  const auto kind = kind_of(call.object);
  const auto* stored = cache_.find(kind, key_of(call.object));
  if (call.verb == ObjectCall::Verb::create)
    return stored ? ObjectReply{ObjectReply::Outcome::conflict} : create(call.object);
  if (!stored) return {ObjectReply::Outcome::gone};
  auto object = stored->object;
  if (call.verb == ObjectCall::Verb::read) return {.object = object};
  const auto meant = ObjectIdentity::of(call.object);
  const auto found = ObjectIdentity::of(object);
  if (meant.uid != found.uid || (kind == Kind::queue && meant.version != found.version))
    return {ObjectReply::Outcome::conflict};
  ++writes_;
  if (call.verb == ObjectCall::Verb::remove) {
    cache_.remove(kind, key_of(object));
    return {};
  }
  if (call.verb == ObjectCall::Verb::patch) {
    object = patched(object, call);
  } else if (const auto* wanted = as<Queue>(call.object)) {
    auto queue = *wanted;
    queue.usage.allocated = {};
    for (const auto& [name, amount] : wanted->usage.allocated) {
      if (amount > 0) queue.usage.allocated[name] = amount;
    }
    object = Shared<Queue>{std::move(queue)};
  } else {
    auto group = *as<PodGroup>(object);
    group.status = as<PodGroup>(call.object)->status;
    object = object_of(std::move(group));
  }
  object = stamped(object);
  cache_.put({object});
  return {.object = object};
}

ObjectReply EmbeddedCluster::create(const Object& object) {
  auto quota = *as<Quota>(object);
  quota.uid = cat("created-", ++writes_);
  quota.spec.weight = quota.spec.max;
  quota.created = WallTime::max();
  const auto made = stamped(Shared<Quota>{std::move(quota)});
  cache_.put({made});
  return {.object = made};
}

Object EmbeddedCluster::stamped(Object object) {
  std::visit(
      [&](auto& held) {
        if constexpr (requires { held->version; }) {
          auto copy = *held;
          copy.version = last_version_ = std::max(last_version_, copy.version) + 1;
          held = std::move(copy);
        }
      },
      object);
  return object;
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

void EmbeddedCluster::keep(const AttemptRecord& record) {
  explanations_[record.pod->uid] = record.explanation;
  if (!record.explanation->stages) return;
  auto& annotations = results_[record.pod->uid];
  annotations = result_annotations(record, annotations);
}

std::string EmbeddedCluster::why_waiting(const Pod& pod) const {
  if (pod.gated) return "the pod has scheduling gates";
  const auto awaited = claims_.awaited_by(pod);
  return awaited.empty() ? pod.unscheduled->message : awaited;
}

const Labels* EmbeddedCluster::results(const Pod& pod) const {
  const auto found = results_.find(pod.uid);
  return found == results_.end() ? nullptr : &found->second;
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
