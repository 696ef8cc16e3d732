#include "core/ledger/claim_usage.hpp"

namespace troupe {

const ClaimState* ClaimUsage::find(const std::string& key) const {
  const auto found = states_.find(key);
  return found == states_.end() ? nullptr : &found->second;
}

ClaimUsage::States ClaimUsage::of(const Pod& pod) const {
  States states;
  const auto add = [&](const ClaimState* state) {
    if (state && std::ranges::count(states, state) == 0) states.push_back(state);
  };
  for (const auto& each : pod.devices->claims) add(find(cat(pod.ns, "/", each.claim)));
  if (const auto own = extended_.empty() ? extended_.end() : extended_.find(pod.uid); own != extended_.end()) {
    for (const auto& key : own->second) add(find(key));
  }
  return states;
}

std::vector<ClaimChoice> ClaimUsage::promises() const {
  std::vector<ClaimChoice> all;
  for (const auto& [key, state] : states_) {
    if (state.promise) all.push_back(*state.promise);
  }
  return all;
}

bool ClaimUsage::has_draining_on(NodeId row) const {
  return std::ranges::any_of(draining_, [&](const std::string& key) {
    return (*states_.at(key).allocation())->reach.includes(nodes_.name(row), nodes_.node(row)->labels);
  });
}

ClaimState& ClaimUsage::state_of(const std::string& key) {
  const auto [entry, is_new] = states_.try_emplace(key);
  if (is_new) entry->second.key = key;
  return entry->second;
}

void ClaimUsage::index_extended(ClaimState& state, bool add) {
  const auto* claim = state.claim();
  if (!claim || !(*claim)->is_extended) return;
  const auto& owner = (*claim)->owner_uid;
  add ? void(state.pods.insert(owner)) : void(state.pods.erase(owner));
  add ? void(extended_[owner].insert(state.key)) : void(extended_[owner].erase(state.key));
  if (extended_[owner].empty()) extended_.erase(owner);
}

ClaimUsage::Payers ClaimUsage::observe(const Shared<ResourceClaim>& claim, bool is_removed, Changes& changes) {
  auto& state = state_of(claim->full_name());
  if (state.object && (*state.object)->reserved_for.size() >= most_consumers) changes.kinds |= change::devices;
  index_extended(state, false);
  state.object = is_removed ? std::nullopt : std::optional{claim};
  const bool is_another =
      state.promise && !state.promise->claim->uid.empty() && state.promise->claim->uid != claim->uid;
  if (is_removed || claim->allocation || is_another) state.promise.reset();
  index_extended(state, true);
  Payers payers{state.payer};
  review(state, payers, changes);
  return payers;
}

bool ClaimUsage::promise(const ClaimChoice& choice, Changes& changes) {
  auto& state = state_of(choice.claim->full_name());
  if (state.allocation()) return false;
  state.promise = choice;
  index_extended(state, true);
  hold(state, &state.promise->allocation, changes);
  return true;
}

ClaimUsage::Payers ClaimUsage::withdraw(const std::string& key, Changes& changes) {
  auto& state = state_of(key);
  index_extended(state, false);
  state.promise.reset();
  index_extended(state, true);
  Payers payers{state.payer};
  review(state, payers, changes);
  return payers;
}

void ClaimUsage::replace_pod(const Pod* before, const Pod* after) {
  for (const auto* pod : {before, after}) {
    if (!pod || pod->finished) continue;
    for (const auto& each : pod->devices->claims) {
      if (each.claim.empty()) continue;
      auto& pods = state_of(cat(pod->ns, "/", each.claim)).pods;
      pod == after ? void(pods.insert(pod->uid)) : void(pods.erase(pod->uid));
    }
  }
}

ClaimUsage::Payers ClaimUsage::review(const Pod& pod, Changes& changes) {
  Payers payers;
  for (const auto* state : of(pod)) review(states_.at(state->key), payers, changes);
  return payers;
}

void ClaimUsage::set_removed(const Pod& pod, bool is_removed) {
  for (const auto* state : of(pod)) {
    auto& removed = states_.at(state->key).removed;
    is_removed ? void(removed.insert(pod.uid)) : void(removed.erase(pod.uid));
  }
}

void ClaimUsage::set_frees_draining(bool frees) {
  frees_draining_ = frees;
  Payers none;
  Changes unheard;
  for (const auto& key : std::set{draining_}) review(states_.at(key), none, unheard);
}

/// The first that was placed, as far as every ledger can tell.
const PodRecord* ClaimUsage::payer_of(const ClaimState& state) const {
  const auto consumers = state.object ? std::span{(*state.object)->reserved_for} : std::span<const ClaimConsumer>{};
  const PodRecord* leaving = nullptr;
  const auto stays = [&](const std::string& uid) {
    const auto* record = find_pod_(uid);
    const bool is_placed = record && record->row;
    if (is_placed && !leaving) leaving = record;
    return is_placed && !record->pod->terminating;
  };
  for (const auto& consumer : consumers) {
    if (state.pods.contains(consumer.uid) && stays(consumer.uid)) return find_pod_(consumer.uid);
  }
  if (state.pods.contains(state.payer) && stays(state.payer)) return find_pod_(state.payer);
  const auto first = std::ranges::find_if(state.pods, stays);
  return first == state.pods.end() ? leaving : find_pod_(*first);
}

void ClaimUsage::review(ClaimState& state, Payers& payers, Changes& changes) {
  const auto* payer = payer_of(state);
  if (auto uid = payer ? payer->pod->uid : ""; uid != state.payer)
    payers.insert(payers.end(), {std::exchange(state.payer, uid), uid});

  const auto* allocation = state.allocation();
  const auto consumers = state.object ? std::span{(*state.object)->reserved_for} : std::span<const ClaimConsumer>{};
  const auto has_gone = [&](const ClaimConsumer& each) {
    const auto* record = find_pod_(each.uid);
    return each.is_pod && (!record || record->pod->finished);
  };
  const auto is_out = [&](const ClaimConsumer& each) { return state.removed.contains(each.uid) || has_gone(each); };
  const bool is_unused = allocation && !payer && std::ranges::all_of(consumers, is_out);
  const bool is_draining = is_unused && !consumers.empty() && state.removed.empty();
  is_draining ? void(draining_.insert(state.key)) : void(draining_.erase(state.key));
  const bool is_freed = is_draining ? frees_draining_ : is_unused && !state.removed.empty();
  hold(state, is_freed ? nullptr : allocation, changes);
  if (!state.claim() && state.pods.empty()) states_.erase(states_.find(state.key));
}

void ClaimUsage::hold(ClaimState& state, const Shared<Allocation>* allocation, Changes& changes) {
  if ((allocation ? allocation->get() : nullptr) == (state.held ? state.held->get() : nullptr)) return;
  // The watch showing what was promised frees nothing.
  const bool is_same = allocation && state.held && (*allocation)->results == (*state.held)->results;
  Changes unheard;
  if (state.held) devices_.count(**state.held, state.key, -1, is_same ? unheard : changes);
  state.held = allocation ? std::optional{*allocation} : std::nullopt;
  if (state.held) devices_.count(**state.held, state.key, +1, is_same ? unheard : changes);
  if (is_same || state.pods.size() < 2) return;
  // It decides where the claim's other pods may go.
  nodes_.touch_all();
  changes.kinds |= change::devices;
}

}  // namespace troupe
