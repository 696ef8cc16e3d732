#include "core/binding/volume_waits.hpp"

namespace troupe {

std::vector<VolumeWrite> VolumeWaits::begin(Binding binding, std::span<const VolumeChoice> choices, Instant deadline) {
  const auto& store = ledger_.store();
  const auto uid = binding.pod->uid;
  Wait wait{std::move(binding), {}, deadline};
  std::vector<VolumeWrite> writes;
  for (const auto& choice : choices) {
    VolumeWrite write{wait.binding.pod, wait.binding.node, *store.find_shared<Claim>(choice.claim)};
    if (!choice.volume.empty()) write.volume = *store.find_shared<Volume>(choice.volume);
    const bool written =
        write.volume ? (*write.volume)->claim.names(*write.claim) : write.claim->selected_node == write.node;
    wait.needs.push_back({choice, written});
    // A PV pre-bound by claim name alone still needs the claim's UID, which tells the PV controller to go ahead.
    if (!write.is_shown_by(write.target())) writes.push_back(std::move(write));
    watchers_.insert({{choice.claim, uid}, {choice.volume, uid}});
  }
  deadlines_.emplace(deadline, uid);
  waits_.emplace(uid, std::move(wait));
  return writes;
}

std::vector<VolumeWaits::Ended> VolumeWaits::observe(const ObjectChange& change) {
  std::vector<Ended> ended;
  if (waits_.empty()) return ended;
  for (const auto& uid : touched_by(change)) {
    if (auto failure = failure_of(waits_.at(uid))) ended.push_back({*end(uid), std::move(*failure)});
  }
  return ended;
}

std::vector<VolumeWaits::Ended> VolumeWaits::expire(Instant now) {
  std::vector<Ended> ended;
  while (next_deadline() <= now)
    ended.push_back({*end(std::string{deadlines_.begin()->second}), "context deadline exceeded"});
  return ended;
}

std::optional<Binding> VolumeWaits::end(const std::string& uid) {
  auto entry = waits_.extract(uid);
  if (!entry) return std::nullopt;
  auto& wait = entry.mapped();
  for (const auto& need : wait.needs) {
    watchers_.erase({need.choice.claim, uid});
    watchers_.erase({need.choice.volume, uid});
  }
  deadlines_.erase({wait.deadline, uid});
  return std::move(wait.binding);
}

std::set<std::string> VolumeWaits::touched_by(const ObjectChange& change) const {
  std::set<std::string> uids;
  const auto add_watchers_of = [&](const std::string& key) {
    for (auto each = watchers_.lower_bound({key, ""}); each != watchers_.end() && each->first == key; ++each)
      uids.insert(each->second);
  };
  if (const auto* claim = as<Claim>(change.object)) add_watchers_of(claim->full_name());
  if (const auto* volume = as<Volume>(change.object)) {
    add_watchers_of(volume->name);
    add_watchers_of(cat(volume->claim.ns, "/", volume->claim.name));
  }
  if (const auto* pod = as<Pod>(change.object); pod && waits_.contains(pod->uid)) uids.insert(pod->uid);
  if (kind_of(change.object) == Kind::node && change.removed) {
    for (const auto& [uid, wait] : waits_) uids.insert(uid);
  }
  return uids;
}

std::optional<std::string> VolumeWaits::failure_of(Wait& wait) const {
  const auto* record = ledger_.find_pod(wait.binding.pod->uid);
  if (!record || !record->pod->needs_node()) return "the pod no longer needs a node";
  const auto row = ledger_.nodes().find(wait.binding.node);
  if (!row) return cat("node ", in_quotes(wait.binding.node), " is gone");
  bool all_bound = true;
  for (auto& need : wait.needs) {
    auto failure = failure_of(need, *ledger_.nodes().node(*row));
    if (failure && !failure->empty()) return failure;
    all_bound &= failure.has_value();
  }
  return all_bound ? std::optional<std::string>{""} : std::nullopt;
}

std::optional<std::string> VolumeWaits::failure_of(Need& need, const Node& node) const {
  const auto& store = ledger_.store();
  const auto* claim = store.find<Claim>(need.choice.claim);
  if (!claim) return cat("persistentvolumeclaim ", in_quotes(need.choice.claim), " is gone");
  if (claim->is_bound()) {
    const auto* volume = store.find<Volume>(claim->volume);
    if (!volume) return std::nullopt;
    return volume->is_reached_by(node.name, node.labels)
               ? ""
               : cat("pv ", in_quotes(volume->name), " node affinity doesn't match node ", in_quotes(node.name));
  }

  if (need.choice.volume.empty()) {
    const bool stands = claim->selected_node == node.name;
    if (!stands && (need.seen || !claim->selected_node.empty()))
      return cat("provisioning failed for PVC ", in_quotes(claim->name));
    need.seen = stands;
    return std::nullopt;
  }
  const auto* volume = store.find<Volume>(need.choice.volume);
  if (!volume) return cat("persistentvolume ", in_quotes(need.choice.volume), " is gone");
  const bool stands = volume->claim.names(*claim);
  if (!stands && (need.seen || !volume->claim.empty()))
    return cat("ClaimRef got reset for pv ", in_quotes(volume->name));
  need.seen = stands;
  return std::nullopt;
}

}  // namespace troupe
