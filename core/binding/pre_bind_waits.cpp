#include "core/binding/pre_bind_waits.hpp"

namespace troupe {

namespace {

std::string volumes_failed(std::string_view why) {
  return cat("running PreBind plugin \"VolumeBinding\": binding volumes: ", why);
}
std::string claims_failed(std::string_view why) { return cat("running PreBind plugin \"DynamicResources\": ", why); }

}  // namespace

std::vector<VolumeWrite> PreBindWaits::begin(Binding binding, const Assignment& assignment, Instant deadline, Tie tie) {
  const auto& store = ledger_.store();
  const auto uid = binding.pod->uid;
  const bool is_ready = !assignment.needs_pre_bind();
  Wait wait{std::move(binding), {}, {}, is_ready ? never : deadline, std::move(tie), is_ready};
  for (const auto& choice : assignment.claims) {
    wait.claims.push_back({choice});
    watchers_.emplace(choice.claim->full_name(), uid);
  }
  if (!wait.tie.gang.empty()) {
    auto& gang = gangs_[wait.tie.gang];
    gang.members.insert(uid);
    gang.unready += wait.is_ready || wait.tie.is_spare ? 0 : 1;
  }
  std::vector<VolumeWrite> writes;
  for (const auto& choice : assignment.volumes) {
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

std::vector<PreBindWaits::Ended> PreBindWaits::observe(const ObjectChange& change) {
  std::vector<Ended> ended;
  if (waits_.empty()) return ended;
  for (const auto& uid : touched_by(change)) review(uid, ended);
  return ended;
}

void PreBindWaits::review(const std::string& uid, std::vector<Ended>& ended) {
  const auto wait = waits_.find(uid);
  const auto failure = wait == waits_.end() ? std::nullopt : failure_of(wait->second);
  if (!failure) return;
  failure->empty() ? set_ready(uid, ended) : void(std::ranges::move(fail(uid, *failure), std::back_inserter(ended)));
}

std::vector<PreBindWaits::Ended> PreBindWaits::settle(const ClaimResult& result) {
  const auto& write = result.write;
  const auto wait = waits_.find(write.pod->uid);
  if (wait == waits_.end() || write.verb == ClaimWrite::Verb::release) return {};
  // It may be of an earlier attempt.
  const auto need = std::ranges::find(wait->second.claims, write.allocation.get(),
                                      [](const ClaimNeed& each) { return each.choice.allocation.get(); });
  if (need == wait->second.claims.end()) return {};
  if (!result.failure.empty()) return fail(write.pod->uid, claims_failed(result.failure));
  need->is_written = true;
  std::vector<Ended> ended;
  review(write.pod->uid, ended);
  return ended;
}

std::vector<PreBindWaits::Ended> PreBindWaits::settle(const VolumeFailure& failure) {
  return fail(failure.pod->uid, volumes_failed(failure.detail));
}

std::vector<PreBindWaits::Ended> PreBindWaits::expire(Instant now) {
  std::vector<Ended> ended;
  while (next_deadline() <= now) {
    const auto uid = deadlines_.begin()->second;
    const auto why = waits_.at(uid).needs.empty() ? claims_failed("its devices were not ready within bindingTimeout")
                                                  : volumes_failed("context deadline exceeded");
    std::ranges::move(fail(uid, why), std::back_inserter(ended));
  }
  return ended;
}

void PreBindWaits::set_ready(const std::string& uid, std::vector<Ended>& ended) {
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

std::vector<PreBindWaits::Ended> PreBindWaits::fail(const std::string& uid, const std::string& failure) {
  const auto found = waits_.find(uid);
  if (found == waits_.end()) return {};
  const auto tie = found->second.tie;
  std::vector<Ended> ended{{end(uid), failure}};
  if (tie.gang.empty()) return ended;
  gangs_.at(tie.gang).members.erase(uid);
  if (tie.is_spare) return ended;
  const auto of_fellow = cat(failure, " (for pod ", ended.front().binding.pod->name, " of its gang)");
  const auto gang = gangs_.extract(tie.gang);
  for (const auto& member : gang.mapped().members) ended.push_back({end(member), of_fellow});
  return ended;
}

Binding PreBindWaits::end(const std::string& uid) {
  auto entry = waits_.extract(uid);
  auto& wait = entry.mapped();
  for (const auto& need : wait.needs) {
    watchers_.erase({need.choice.claim, uid});
    watchers_.erase({need.choice.volume, uid});
  }
  for (const auto& need : wait.claims) watchers_.erase({need.choice.claim->full_name(), uid});
  deadlines_.erase({wait.deadline, uid});
  return std::move(wait.binding);
}

std::set<std::string> PreBindWaits::touched_by(const ObjectChange& change) const {
  std::set<std::string> uids;
  const auto add_watchers_of = [&](const std::string& key) {
    for (auto each = watchers_.lower_bound({key, ""}); each != watchers_.end() && each->first == key; ++each)
      uids.insert(each->second);
  };
  if (const auto* claim = as<Claim>(change.object)) add_watchers_of(claim->full_name());
  if (const auto* claim = as<ResourceClaim>(change.object)) add_watchers_of(claim->full_name());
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

std::optional<std::string> PreBindWaits::failure_of(Wait& wait) const {
  const auto* record = ledger_.find_pod(wait.binding.pod->uid);
  if (!record || !record->pod->needs_node()) return "the pod no longer needs a node";
  const auto row = ledger_.nodes().find(wait.binding.node);
  if (!row) return cat("node ", in_quotes(wait.binding.node), " is gone");
  bool all_bound = true;
  for (auto& need : wait.needs) {
    auto failure = failure_of(need, *ledger_.nodes().node(*row));
    if (failure && !failure->empty()) return volumes_failed(*failure);
    all_bound &= failure.has_value();
  }
  for (auto& need : wait.claims) {
    const auto failure = failure_of(need, *record->pod);
    if (failure && !failure->empty()) return claims_failed(*failure);
    all_bound &= failure.has_value();
  }
  return all_bound ? std::optional<std::string>{""} : std::nullopt;
}

std::optional<std::string> PreBindWaits::failure_of(Need& need, const Node& node) const {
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

std::optional<std::string> PreBindWaits::failure_of(ClaimNeed& need, const Pod& pod) const {
  const auto& [meant, chosen] = need.choice;
  const auto* claim = ledger_.store().find<ResourceClaim>(meant->full_name());
  const bool stands =
      claim && claim->allocation && (*claim->allocation)->has_devices_of(*chosen) && claim->is_reserved_for(pod.uid);
  if (!stands && need.seen) return cat("resourceclaim ", in_quotes(meant->name), " has lost its allocation");
  // Until its write has ended, what the watch shows may be about to be released.
  need.seen = stands && need.is_written;
  if (!need.seen) return std::nullopt;
  bool is_ready = true;
  for (const auto& result : (*claim->allocation)->results) {
    const auto status = std::ranges::find_if(claim->statuses, [&](const DeviceStatus& each) {
      return std::tie(each.driver, each.pool, each.device) == std::tie(result.driver, result.pool, result.device) &&
             (each.share_id.empty() || each.share_id == result.share_id);
    });
    const auto is_true = [&](const std::string& type) {
      return status != claim->statuses.end() && std::ranges::count(status->conditions, type) > 0;
    };
    if (const auto failed = std::ranges::find_if(result.failure_conditions, is_true);
        failed != result.failure_conditions.end())
      return cat("device ", result.device, " of resourceclaim ", in_quotes(claim->name), " has the condition ",
                 *failed);
    is_ready = is_ready && std::ranges::all_of(result.binding_conditions, is_true);
  }
  return is_ready ? std::optional<std::string>{""} : std::nullopt;
}

}  // namespace troupe
