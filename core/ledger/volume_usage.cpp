#include "core/ledger/volume_usage.hpp"

namespace troupe {
namespace {

template <class Sets, class Item>
void file_under(Sets& sets, const std::string& key, const Item* item, bool add) {
  auto& set = sets[key];
  if (add) {
    set.insert(item);
  } else if (set.erase(item); set.empty()) {
    sets.erase(key);
  }
}

template <class Map>
const Map::mapped_type& value_or_empty(const Map& map, const std::string& key) {
  static const typename Map::mapped_type empty;
  const auto found = map.find(key);
  return found == map.end() ? empty : found->second;
}

}  // namespace

void VolumeUsage::index(const Object& object, bool add) {
  if (const auto* attachment = as<VolumeAttachment>(object))
    file_under(attachments_, attachment->node, attachment, add);
  const auto* volume = as<Volume>(object);
  if (!volume) return;
  reach_.erase(volume);
  if (!volume->claim.empty()) {
    file_under(reserved_, cat(volume->claim.ns, "/", volume->claim.name), volume, add);
    return;
  }
  auto& pools = unclaimed_[volume->terms.storage_class];
  auto& pool = pools[Affinity{volume->node_affinity}];
  auto& volumes = pool.volumes;
  pool.question = 0;
  add ? void(pools_[volume->name] = &pool) : void(pools_.erase(volume->name));
  add ? void(volumes.insert(volume)) : void(volumes.erase(volume));
  if (volumes.empty()) pools.erase(Affinity{volume->node_affinity});
  if (pools.empty()) unclaimed_.erase(volume->terms.storage_class);
}

void VolumeUsage::touch_pool_of(const std::string& volume) {
  if (const auto pool = pools_.find(volume); pool != pools_.end()) pool->second->question = 0;
}

std::uint64_t VolumeUsage::question_for(const Claim& claim, std::size_t claim_count) const {
  const auto question = std::tie(claim.terms, claim.selector, claim_count);
  if (last_question_ != question) {
    last_question_ = question;
    ++questions_;
  }
  return questions_;
}

void VolumeUsage::count(const Pod& pod, NodeId row, std::int32_t change) {
  for (const auto& use : pod.constraints->claims) {
    add_count(users_, pod.claim_key(use), change);
  }
  const auto uses = static_cast<std::int32_t>(pod.constraints->claims.size() + pod.constraints->disks.size());
  if (uses > 0) add_count(volume_uses_, row, change * uses);
}

void VolumeUsage::promise(const std::string& uid, const std::string& node, std::vector<VolumeChoice> choices) {
  if (choices.empty()) return;
  for (const auto& [claim, volume] : choices) {
    auto& held = promises_.try_emplace(claim, Promise{volume, node}).first->second;
    ++held.holders;
    if (!held.volume.empty()) promised_volumes_.insert(held.volume);
    touch_pool_of(held.volume);
  }
  choices_[uid] = std::move(choices);
}

std::vector<VolumeChoice> VolumeUsage::release(const std::string& uid) {
  auto entry = choices_.extract(uid);
  if (!entry) return {};
  for (const auto& choice : entry.mapped()) {
    const auto held = promises_.find(choice.claim);
    if (--held->second.holders > 0) continue;
    promised_volumes_.erase(held->second.volume);
    touch_pool_of(held->second.volume);
    promises_.erase(held);
  }
  return std::move(entry.mapped());
}

std::span<const VolumeChoice> VolumeUsage::promised_to(const std::string& uid) const {
  return value_or_empty(choices_, uid);
}

const VolumeUsage::Promise* VolumeUsage::promise_for(const std::string& claim) const {
  const auto found = promises_.find(claim);
  return found == promises_.end() ? nullptr : &found->second;
}

const VolumeUsage::Pools& VolumeUsage::unclaimed(const std::string& storage_class) const {
  return value_or_empty(unclaimed_, storage_class);
}

const VolumeUsage::Volumes& VolumeUsage::reserved_for(const std::string& claim) const {
  return value_or_empty(reserved_, claim);
}

const std::set<const VolumeAttachment*>& VolumeUsage::attachments_on(const std::string& node) const {
  return value_or_empty(attachments_, node);
}

std::int32_t VolumeUsage::volume_uses_on(NodeId row) const {
  const auto found = volume_uses_.find(row);
  return found == volume_uses_.end() ? 0 : found->second;
}

}  // namespace troupe
