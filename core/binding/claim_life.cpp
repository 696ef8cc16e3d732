#include "core/binding/claim_life.hpp"

namespace troupe {
namespace {

void take_out(ResourceClaim& claim, const Pod& pod) {
  std::erase_if(claim.reserved_for, [&](const ClaimConsumer& each) { return each.uid == pod.uid; });
  if (!claim.reserved_for.empty()) return;
  claim.allocation.reset();
  claim.statuses.clear();
}

std::string why_not_reserved(const ClaimWrite& write, const ResourceClaim& claim) {
  if (claim.allocation && !(*claim.allocation)->has_devices_of(*write.allocation))
    return "was allocated by someone else";
  if (!claim.allocation && write.verb == ClaimWrite::Verb::reserve) return "is no longer allocated";
  if (claim.is_reserved_for(write.pod->uid)) return {};
  if (claim.terminating) return "is being deleted";
  return claim.reserved_for.size() < most_consumers ? "" : "is in use by too many pods";
}

}  // namespace

WrittenClaim after_write(const ClaimWrite& write, const ResourceClaim* stored) {
  const auto& meant = *write.claim;
  WrittenClaim written{stored ? std::optional{*stored} : std::nullopt};
  auto& claim = written.claim;
  const bool is_same = stored && (meant.uid.empty() ? stored->owner_uid == meant.owner_uid : stored->uid == meant.uid);
  if (write.verb == ClaimWrite::Verb::release) {
    if (is_same) take_out(*claim, *write.pod);
    if (is_same && claim->is_extended && claim->reserved_for.empty()) claim.reset();
    return written;
  }
  const bool creates = !stored && meant.uid.empty() && meant.is_extended;
  if (creates) claim = meant;
  if (const auto why = is_same || creates ? why_not_reserved(write, *claim) : "is gone"; !why.empty()) {
    written.failure = cat("resourceclaim ", in_quotes(meant.name), " ", why);
    return written;
  }
  if (!claim->allocation) {
    claim->allocation = write.allocation;
    claim->is_protected = true;
  }
  if (!claim->is_reserved_for(write.pod->uid)) claim->reserved_for.push_back({write.pod->name, write.pod->uid});
  return written;
}

std::optional<ResourceClaim> after_end_of(const Pod& pod, ResourceClaim claim) {
  if (claim.is_reserved_for(pod.uid)) take_out(claim, pod);
  claim.is_protected &= claim.allocation.has_value();
  return claim.owner_uid == pod.uid && claim.reserved_for.empty() ? std::nullopt : std::optional{std::move(claim)};
}

ResourceClaim remade_for(const Pod& pod, const ResourceClaim& earlier) {
  return {.ns = pod.ns,
          .name = earlier.name,
          .uid = cat(pod.uid, "-", earlier.name),
          .owner_uid = pod.uid,
          .spec = earlier.spec};
}

ResourceClaim as_attached(ResourceClaim claim) {
  if (!claim.allocation || !claim.statuses.empty()) return claim;
  for (const auto& result : (*claim.allocation)->results) {
    if (!result.binding_conditions.empty())
      claim.statuses.push_back({result.driver, result.pool, result.device, result.share_id, result.binding_conditions});
  }
  return claim;
}

}  // namespace troupe
