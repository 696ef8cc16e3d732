#include "core/binding/claim_writes.hpp"

#include "core/placement/pod_claims.hpp"

namespace troupe {

void ClaimWrites::begin(const Shared<Pod>& pod, std::vector<ClaimChoice>& choices) {
  forgotten_.erase(pod->uid);
  for (auto& [claim, allocation] : choices) {
    const auto key = claim->full_name();
    const bool is_new = ledger_.claims().find(key)->promise.has_value();
    allocation = Allocation{*allocation};
    writes_.push_back({is_new ? ClaimWrite::Verb::allocate : ClaimWrite::Verb::reserve, pod, claim, allocation});
    if (is_new) count_open(writes_.back());
  }
}

std::optional<Promised> ClaimWrites::adopt(const ClaimWrite& write) {
  const auto key = write.claim->full_name();
  if (write.verb == ClaimWrite::Verb::release) {
    releases_.emplace(key, write.pod->uid);
  } else if (const auto* record = ledger_.find_pod(write.pod->uid); record && record->waiting()) {
    // The write may land after the pod's last attempt.
    forgotten_.insert(write.pod->uid);
  }
  if (write.verb != ClaimWrite::Verb::allocate) return std::nullopt;
  count_open(write);
  return Promised{{write.claim, write.allocation}};
}

void ClaimWrites::count_open(const ClaimWrite& write) {
  auto& open = open_[write.claim->full_name()];
  open = {{write.claim, write.allocation}, open.writes + 1};
}

std::optional<Promised> ClaimWrites::renew(const ResourceClaim& claim) const {
  const auto open = open_.empty() ? open_.end() : open_.find(claim.full_name());
  if (open == open_.end() || open->second.is_lost) return std::nullopt;
  const auto* state = ledger_.claims().find(open->first);
  return state && state->allocation() ? std::nullopt : std::optional{Promised{open->second.choice}};
}

std::optional<Promised> ClaimWrites::settle(const ClaimResult& result, WallTime now) {
  constexpr auto retry_after = 10s;
  const auto& write = result.write;
  const auto key = write.claim->full_name();
  if (write.verb == ClaimWrite::Verb::release) {
    result.failure.empty() ? void(releases_.erase({key, write.pod->uid}))
                           : void(retries_.emplace(now + retry_after, key));
  }
  const auto open = write.verb == ClaimWrite::Verb::allocate ? open_.find(key) : open_.end();
  if (open == open_.end() || --open->second.writes > 0) return std::nullopt;
  open_.erase(open);
  // Had one landed, the watch would have ended the promise.
  const auto* state = ledger_.claims().find(key);
  return state && state->promise ? std::optional{Promised{*state->promise, false}} : std::nullopt;
}

void ClaimWrites::clear_idle_claims(const Shared<Pod>& pod, bool is_refused) {
  for (const auto& claim : idle_claims_of(ledger_, *pod, is_refused)) release(pod, claim);
  if (!has_claims(*pod)) return;
  // An earlier troupe may have left it in the `reservedFor` of a claim that others use.
  for (const auto* state : ledger_.claims().of(*pod)) {
    if (state->object && (*state->object)->is_reserved_for(pod->uid)) release(pod, *state->object);
  }
}

void ClaimWrites::note(const LogEntry& entry) {
  if (const auto* forget = std::get_if<Forget>(&entry)) {
    const auto* record = ledger_.find_pod(forget->uid);
    if (!record || !has_claims(*record->pod)) return;
    forgotten_.insert(forget->uid);
    note_pod(*record->pod);
  }
  // A victim that was forgotten before its bind only now waits again.
  if (const auto* failed = std::get_if<EvictionFailed>(&entry)) {
    if (const auto* record = ledger_.find_pod(failed->uid); record && forgotten_.contains(failed->uid))
      note_pod(*record->pod);
  }
  const auto* change = std::get_if<ObjectChange>(&entry);
  if (const auto* pod = change ? as<Pod>(change->object) : nullptr; pod && !pod->devices->empty()) {
    if (change->removed || !pod->node.empty()) forgotten_.erase(pod->uid);
    if (ledger_.claims().has_extended_claim(*pod)) note_pod(*pod);
  }
  if (const auto* claim = change ? as<ResourceClaim>(change->object) : nullptr) {
    if (const auto open = open_.find(claim->full_name()); open != open_.end()) {
      const auto& [meant, chosen] = open->second.choice;
      // A write that creates its claim would create it again.
      open->second.is_lost |= (!meant->uid.empty() && (change->removed || meant->uid != claim->uid)) ||
                              (claim->allocation && !(*claim->allocation)->has_devices_of(*chosen));
    }
    if (claim->is_extended || !forgotten_.empty()) unreviewed_.insert(claim->full_name());
  }
}

void ClaimWrites::note_pod(const Pod& pod) {
  for (const auto* state : ledger_.claims().of(pod)) unreviewed_.insert(state->key);
}

void ClaimWrites::review(const std::string& key) {
  const auto* state = ledger_.claims().find(key);
  if (!state || !state->object) return;
  const auto& claim = *state->object;
  for (const auto& uid : state->pods) {
    const auto* record = ledger_.find_pod(uid);
    if (record && record->waiting() && record->served &&
        (claim->is_extended || (forgotten_.contains(uid) && claim->is_reserved_for(uid))))
      release(record->pod, claim);
  }
}

void ClaimWrites::release(const Shared<Pod>& pod, const Shared<ResourceClaim>& claim) {
  if (releases_.emplace(claim->full_name(), pod->uid).second)
    writes_.push_back({ClaimWrite::Verb::release, pod, claim});
}

std::vector<ClaimWrite> ClaimWrites::take(WallTime now) {
  while (next() <= now) {
    const auto key = retries_.extract(retries_.begin()).mapped();
    for (auto each = releases_.lower_bound({key, ""}); each != releases_.end() && each->first == key;
         each = releases_.erase(each)) {
      if (const auto* record = ledger_.find_pod(each->second); record && record->waiting())
        forgotten_.insert(each->second);
    }
    unreviewed_.insert(key);
  }
  for (const auto& key : std::exchange(unreviewed_, {})) review(key);
  return std::exchange(writes_, {});
}

}  // namespace troupe
