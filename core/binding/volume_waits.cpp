#include "core/binding/volume_waits.hpp"

namespace troupe {

std::vector<VolumeWrite> VolumeWaits::begin(Binding binding, std::span<const VolumeChoice> choices, Instant deadline,
                                            Tie tie) {
  const auto& store = ledger_.store();
  const auto uid = binding.pod->uid;
  Wait wait{std::move(binding), {}, choices.empty() ? never : deadline, std::move(tie), choices.empty()};
  if (!wait.tie.gang.empty()) {
    auto& gang = gangs_[wait.tie.gang];
    gang.members.insert(uid);
    gang.unready += wait.is_ready || wait.tie.is_spare ? 0 : 1;
  }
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
  deadlines_.emplace(wait.deadline, uid);
  waits_.emplace(uid, std::move(wait));
  return writes;
}

std::vector<VolumeWaits::Ended> VolumeWaits::observe(const ObjectChange& change) {
  std::vector<Ended> ended;
  if (waits_.empty()) return ended;
  for (const auto& uid : touched_by(change)) {
    const auto wait = waits_.find(uid);
    const auto failure = wait == waits_.end() ? std::nullopt : failure_of(wait->second);
    if (!failure) continue;
    if (failure->empty()) {
      set_ready(uid, ended);
    } else {
      std::ranges::move(fail(uid, *failure), std::back_inserter(ended));
    }
  }
  return ended;
}

std::vector<VolumeWaits::Ended> VolumeWaits::expire(Instant now) {
  std::vector<Ended> ended;
  while (next_deadline() <= now)
    std::ranges::move(fail(std::string{deadlines_.begin()->second}, "context deadline exceeded"),
                      std::back_inserter(ended));
  return ended;
}

void VolumeWaits::set_ready(const std::string& uid, std::vector<Ended>& ended) {
  auto& wait = waits_.at(uid);
  const auto key = wait.tie.gang;
  if (key.empty()) {
    ended.push_back({end(uid)});
    return;
  }
  if (std::exchange(wait.is_ready, true)) return;
  deadlines_.erase({wait.deadline, uid});
  if (wait.tie.is_spare || --gangs_.at(key).unready > 0) return;
  const auto gang = gangs_.extract(key);
  for (const bool spare : {false, true}) {
    for (const auto& member : gang.mapped().members) {
      const auto found = waits_.find(member);
      if (found == waits_.end() || found->second.tie.is_spare != spare) continue;
      found->second.tie = {};
      if (found->second.is_ready) ended.push_back({end(member)});
    }
  }
}

std::vector<VolumeWaits::Ended> VolumeWaits::fail(const std::string& uid, const std::string& failure) {
  const auto found = waits_.find(uid);
  if (found == waits_.end()) return {};
  const auto tie = found->second.tie;
  std::vector<Ended> ended{{end(uid), failure}};
  if (tie.gang.empty()) return ended;
  gangs_.at(tie.gang).members.erase(uid);
  if (tie.is_spare) return ended;
  const auto of_fellow = cat("for pod ", ended.front().binding.pod->name, " of its gang: ", failure);
  const auto gang = gangs_.extract(tie.gang);
  for (const auto& member : gang.mapped().members) ended.push_back({end(member), of_fellow});
  return ended;
}

Binding VolumeWaits::end(const std::string& uid) {
  auto entry = waits_.extract(uid);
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
