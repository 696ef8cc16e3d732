#include "adapters/memory/claim_controller.hpp"

#include "core/binding/claim_life.hpp"

namespace troupe {
namespace {

std::string device_key_of(const DeviceResult& result) {
  return cat(result.driver, "/", result.pool, "/", result.device);
}

}  // namespace

void ClaimController::note(const ResourceClaim& claim) {
  if (claim.is_extended) extended_[claim.owner_uid] = claim.full_name();
}

void ClaimController::clear() {
  templates.clear();
  extended_.clear();
  takers_.clear();
}

Shared<Pod> ClaimController::serve(Shared<Pod> pod) {
  if (pod->devices->claims.empty() || !pod->needs_node()) return pod;
  auto devices = *pod->devices;
  for (auto& use : devices.claims) {
    const auto spec = templates.find(cat(pod->ns, "/", use.claim_template));
    const auto* known = find(cat(pod->ns, "/", use.claim));
    if (spec == templates.end() || (known && known->owner_uid == pod->uid)) continue;
    use.claim = cat(truncated(pod->name, 180), "-", use.name);
    while (find(cat(pod->ns, "/", use.claim))) use.claim += "-0";
    store(cat(pod->ns, "/", use.claim),
          ResourceClaim{.ns = pod->ns, .name = use.claim, .owner_uid = pod->uid, .spec = spec->second});
  }
  if (devices == *pod->devices) return pod;
  auto served = *pod;
  served.devices = std::move(devices);
  return served;
}

void ClaimController::serve_all() {
  if (templates.empty()) return;
  for (const auto& object : cache_.list(Kind::pod)) cache_.put({serve(std::get<Shared<Pod>>(object))});
}

ClaimResult ClaimController::write(const ClaimWrite& write) {
  const auto key = write.claim->full_name();
  const bool releases = write.verb == ClaimWrite::Verb::release;
  if (const auto* pod = cache_.current(*write.pod); !releases && (!pod || pod->terminating))
    return {write, "the pod is gone"};
  auto [claim, failure] = after_write(write, find(key));
  if (!failure.empty()) return {write, std::move(failure)};
  if (!releases) {
    for (const auto& result : write.allocation->results) takers_[device_key_of(result)] = key;
  }
  store(key, claim ? std::optional{as_attached(std::move(*claim))} : std::nullopt);
  return {write};
}

void ClaimController::release(const Pod& pod) {
  if (pod.devices->empty()) return;
  for (const auto& use : pod.devices->claims) {
    const auto key = cat(pod.ns, "/", use.claim);
    const auto* claim = find(key);
    if (!claim) continue;
    // The input may lack the template, which a pod in its place will need.
    if (!use.claim_template.empty()) templates.try_emplace(cat(pod.ns, "/", use.claim_template), claim->spec);
    store(key, after_end_of(pod, *claim));
  }
  const auto own = extended_.extract(pod.uid);
  if (const auto* claim = own ? find(own.mapped()) : nullptr) store(own.mapped(), after_end_of(pod, *claim));
}

std::vector<const ResourceClaim*> ClaimController::claims_of(const Pod& pod) const {
  std::vector<const ResourceClaim*> claims;
  const auto add = [&](const std::string& key) {
    if (const auto* claim = find(key); claim && std::ranges::count(claims, claim) == 0) claims.push_back(claim);
  };
  for (const auto& use : pod.devices->claims) add(cat(pod.ns, "/", use.claim));
  if (const auto own = extended_.find(pod.uid); own != extended_.end()) add(own->second);
  return claims;
}

std::string ClaimController::awaited_by(const Pod& pod) const {
  for (const auto& use : pod.devices->claims) {
    const auto* claim = find(cat(pod.ns, "/", use.claim));
    if (!claim && !use.claim_template.empty())
      return cat("the input has no ResourceClaimTemplate ", in_quotes(use.claim_template), " in namespace ", pod.ns);
    if (!claim) return cat("the input has no ResourceClaim ", in_quotes(use.claim), " in namespace ", pod.ns);
    if (claim->terminating) return cat("ResourceClaim ", in_quotes(use.claim), " is being deleted");
    if (!use.claim_template.empty() && claim->owner_uid != pod.uid)
      return cat("ResourceClaim ", in_quotes(use.claim), " was not made for this pod");
  }
  return {};
}

bool ClaimController::has_given_away(const Allocation& allocation) const {
  return std::ranges::any_of(allocation.results, [&](const DeviceResult& result) {
    const auto device = device_key_of(result);
    const auto taker = takers_.find(device);
    const auto* claim = taker == takers_.end() ? nullptr : find(taker->second);
    return claim && claim->allocation && std::ranges::count((*claim->allocation)->results, device, device_key_of) > 0;
  });
}

void ClaimController::store(const std::string& key, std::optional<ResourceClaim> claim) {
  if (!claim) {
    cache_.remove(Kind::resource_claim, key);
    return;
  }
  if (claim->uid.empty()) claim->uid = cat(claim->owner_uid, "-", ++uids_made_);
  note(*claim);
  cache_.put({Shared<ResourceClaim>{std::move(*claim)}});
}

}  // namespace troupe
