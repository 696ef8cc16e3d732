// How devices, claims and GPU models bear on the ledger's pods, nodes, Queues and quotas.

#include "core/ledger/device_charges.hpp"
#include "core/ledger/ledger.hpp"

namespace troupe {

void Ledger::observe_devices(const ObjectChange& change, const Object* before, Changes& changes) {
  if (const auto* claim = std::get_if<Shared<ResourceClaim>>(&change.object)) {
    const auto key = (*claim)->full_name();
    auto pods = pods_of_claim(key);
    recharge(claims_.observe(*claim, change.removed, changes), changes);
    pods.merge(pods_of_claim(key));
    for (const auto& uid : pods) resolve_again(uid, changes);
    return;
  }
  changes.kinds |= change::devices | change::queues | change::quotas;
  if (kind_of(change.object) == Kind::device_class) {
    devices_.read_classes();
    std::set<std::string> split;
    for (const auto& [resource, device_class] : devices_.served()) split.insert(resource);
    queues_.tree().set_split(std::move(split));
    quotas_.forget(changes);
    count_all_again(changes);
    return;
  }
  const auto* slice = std::get_if<Shared<ResourceSlice>>(&change.object);
  const auto update =
      slice ? devices_.replace(before ? as<ResourceSlice>(*before) : nullptr, change.removed ? nullptr : slice)
            : devices_.read_taint_rules();
  for (const auto& name : update.nodes) {
    if (const auto row = nodes_.find(name)) count_node(*row, nodes_.node(*row));
  }
  if (update.has_remote) count_remote_devices();
  for (const auto& key : update.claims) recharge({claims_.find(key)->payer}, changes);
  if (update.has_new_costs) resolve_all_again(changes);
}

void Ledger::enact(const Promised& promised, Changes& changes) {
  const auto key = promised.choice.claim->full_name();
  auto pods = pods_of_claim(key);
  promised.holds ? void(claims_.promise(promised.choice, changes)) : recharge(claims_.withdraw(key, changes), changes);
  pods.merge(pods_of_claim(key));
  for (const auto& uid : pods) {
    if (auto* record = record_of(uid)) recharge(claims_.review(*record->pod, changes), changes);
    recharge({uid}, changes);
    resolve_again(uid, changes);
  }
}

std::set<std::string> Ledger::pods_of_claim(const std::string& key) const {
  const auto* state = claims_.find(key);
  return state ? state->pods : std::set<std::string>{};
}

/// The other pod of a claim that a second one has just come to name, or ceased to.
std::set<std::string> Ledger::sole_fellows_of(const Pod& pod) const {
  std::set<std::string> fellows;
  for (const auto* state : claims_.of(pod)) {
    if (state->pods.size() - state->pods.count(pod.uid) == 1) fellows.insert(state->pods.begin(), state->pods.end());
  }
  fellows.erase(pod.uid);
  return fellows;
}

void Ledger::resolve_again(const std::string& uid, Changes& changes) {
  const auto* record = find_pod(uid);
  if (!record) return;
  const auto pod = demands_.resolve(record->watched, record->waiting());
  if (pod->demand == record->pod->demand && pod->gated == record->pod->gated) return;
  put_resolved(Shared{record->watched}, pod, changes);
  changes.regrouped.push_back(uid);
}

void Ledger::resolve_all_again(Changes& changes) {
  std::vector<std::pair<std::uint64_t, std::string>> pods;
  for (const auto& [uid, record] : pods_) {
    if (!record->pod->devices->empty()) pods.emplace_back(record->changed_at, uid);
  }
  std::ranges::sort(pods);
  for (const auto& [changed_at, uid] : pods) {
    resolve_again(uid, changes);
    recharge({uid}, changes);
  }
}

void Ledger::count_all_again(Changes& changes) {
  nodes_.all().for_each([&](NodeId row) { count_node(row, nodes_.node(row)); });
  count_remote_devices();
  resolve_all_again(changes);
  changes.kinds |= change::queues | change::quotas;
}

void Ledger::count_node(NodeId row, std::optional<Shared<Node>> node) {
  const auto pools = node ? devices_.pools_named_by((*node)->name) : DeviceInventory::Pools{};
  if (node && (!pools.empty() || !models_.models().empty())) {
    auto whole = **node;
    // Where a device plugin offers the same GPUs, they count once.
    auto own = without_zeros(whole.allocatable);
    own.fill_from(device_totals(store_, devices_, pools, whole.name));
    models_.add_own(whole.labels, own);
    own.fill_from(whole.allocatable);
    whole.allocatable = std::move(own);
    node = std::move(whole);
  }
  if (row >= counted_nodes_.size()) counted_nodes_.resize(row + 1);
  const auto before = std::exchange(counted_nodes_[row], node);
  if (before) quotas_.count((*before)->allocatable, -1);
  if (node) quotas_.count((*node)->allocatable, +1);
  queues_.usable_nodes().replace(row, before ? before->get() : nullptr, node ? node->get() : nullptr,
                                 nodes_.records_on(row));
}

void Ledger::count_remote_devices() {
  const auto count = [&](int change) {
    quotas_.count(remote_totals_, change);
    queues_.tree().add_allocatable(queues_.names().resources_of(remote_totals_), change);
  };
  count(-1);
  remote_totals_ = device_totals(store_, devices_, devices_.remote_pools(), "");
  count(+1);
}

/// For a record that has a row.
std::shared_ptr<const Amounts> Ledger::charge_of(const PodRecord& record) const {
  const auto& pod = *record.pod;
  if (!pod.demand->charges) return nullptr;
  const auto& node = *nodes_.node(*record.row);
  auto charge = claims_.has_extended_claim(pod) ? plain_requests_on(devices_, *pod.demand, node) : pod.demand->requests;
  for (const auto* state : claims_.of(pod)) {
    if (state->payer == pod.uid && state->allocation())
      add_charge(store_, devices_, *(*state->claim())->spec, **state->allocation(), charge);
  }
  models_.add_own(node.labels, charge);
  return std::make_shared<const Amounts>(std::move(charge));
}

void Ledger::recharge(const ClaimUsage::Payers& uids, Changes& changes, const PodRecord* other_than) {
  for (const auto& uid : uids) {
    auto* record = record_of(uid);
    if (!record || !record->row || record == other_than) continue;
    auto charge = charge_of(*record);
    if (!charge || *charge == record->charged()) continue;
    count_pod_state(*record, -1);
    count(*record, -1);
    record->charge = std::move(charge);
    count(*record, +1);
    count_pod_state(*record, +1);
    nodes_.touch(*record->row);
    changes.note(change::pod_leaving | change::quotas | change::gangs, *record->row);
    changes.recharged.push_back(uid);
  }
}

void Ledger::review_claims(const PodRecord& record, Changes& changes) {
  if (!record.pod->devices->empty()) recharge(claims_.review(*record.pod, changes), changes, &record);
}

}  // namespace troupe
