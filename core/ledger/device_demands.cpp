#include "core/ledger/device_demands.hpp"

#include <ranges>

#include "core/ledger/device_charges.hpp"

namespace troupe {

std::string DeviceDemands::missing_claim_of(const Pod& pod) const {
  for (const auto& [name, claim_name, claim_template] : pod.devices->claims) {
    if (claim_name.empty())
      return cat("its claim ", in_quotes(name), " has not been made from the ResourceClaimTemplate ", claim_template);
    const auto* claim = store_.find<ResourceClaim>(cat(pod.ns, "/", claim_name));
    const auto fault = [&, &own = claim_name](std::string_view what) {
      return cat("resourceclaim ", in_quotes(own), " ", what);
    };
    if (!claim) return fault("not found");
    if (claim->terminating) return fault("is being deleted");
    if (!claim_template.empty() && claim->owner_uid != pod.uid) return fault("was not made for this pod");
  }
  return claims_.has_extended_claim(pod) ? "the claim of its last attempt is yet to be deleted" : "";
}

std::optional<ClaimSpec> DeviceDemands::extended_claim_of(const Pod& pod) const {
  ClaimSpec spec;
  for (const auto& [container, resource, name, count] : pod.devices->extended) {
    const auto served = devices_.served().find(resource);
    if (served == devices_.served().end()) continue;
    spec.requests.push_back(
        {{.name = name, .device_class = served->second->name, .count = count, .extended_resource = resource}});
  }
  if (spec.requests.empty()) return std::nullopt;
  // A GPU may come with a network card, say, which is not to be split.
  const auto is_gpu = [](const auto& entries) {
    return std::ranges::count(resource::gpus, entries.front().extended_resource) > 0;
  };
  const auto gpus = std::ranges::count_if(spec.requests, is_gpu);
  if (gpus == 1 || spec.requests.size() == 1) {
    auto& request = (gpus == 1 ? *std::ranges::find_if(spec.requests, is_gpu) : spec.requests.front()).front();
    if (request.count == 1) request.fraction = pod.devices->fraction;
  }
  return spec;
}

std::optional<Hold> DeviceDemands::hold_for(const Pod& pod, const ClaimSpec& spec, const std::string& name) const {
  if (!spec.unsupported.empty()) return Hold{.message = cat("claim ", pod.ns, "/", name, ": ", spec.unsupported)};
  for (const auto& request : spec.requests | std::views::join) {
    const auto* matcher = devices_.matcher(request.device_class, request.selectors);
    if (!matcher)
      return Hold{WaitReason::unschedulable,
                  cat("request ", request.name, ": device class ", request.device_class, " does not exist")};
    if (!matcher->problem().empty()) return Hold{.message = selector_fault(matcher->problem(), pod.ns, name)};
  }
  return std::nullopt;
}

std::optional<Hold> DeviceDemands::hold_for_fraction(const Pod& pod, const ClaimSpec* extended) const {
  const auto& fraction = pod.devices->fraction;
  const auto has_it = [](const auto& entries) { return !entries.front().fraction.empty(); };
  if (fraction.empty() || (extended && std::ranges::any_of(extended->requests, has_it))) return std::nullopt;
  const auto* key = fraction.part > 0 ? "gpu-fraction" : "gpu-memory";
  if (auto unlisted = store_.hold_for(device_kinds)) return unlisted;
  if (!extended && !pod.devices->extended.empty())
    return Hold{.message = cat(key, " needs a DeviceClass whose extendedResourceName is ",
                               pod.devices->extended.front().resource, ", and there is none")};
  return Hold{.message = cat(key,
                             " needs one container to request exactly 1 of a DeviceClass's extended resource: "
                             "write `nvidia.com/gpu: 1` under its resources.limits")};
}

Shared<Pod> DeviceDemands::resolve(const Shared<Pod>& pod, bool is_waiting) {
  const auto& says = *pod->devices;
  const bool is_plain = says.claims.empty() && says.fraction.empty() &&
                        (says.extended.empty() || (devices_.served().empty() && models_.models().empty()));
  if ((is_plain && !pod->demand->charges) || pod->finished) return pod;

  DeviceDemand needs;
  const auto hold = [&](std::optional<Hold> why) { needs.hold = needs.hold ? needs.hold : std::move(why); };
  const auto extended = extended_claim_of(*pod);
  const auto* extended_spec = extended ? &*extended : nullptr;
  if (extended || !says.claims.empty()) hold(store_.hold_for(device_kinds));
  const auto missing = is_waiting && !needs.hold ? missing_claim_of(*pod) : "";
  if (!missing.empty()) hold(Hold{WaitReason::error, missing});

  std::vector<const ClaimSpec*> own;
  for (const auto* state : claims_.of(*pod)) {
    if (!state->object || (*state->object)->is_extended) continue;
    const auto& claim = **state->object;
    const bool is_shared = state->pods.size() > 1;
    needs.claims.push_back({claim.spec, is_shared || (is_waiting && state->allocation()) ? state->key : ""});
    if (!is_shared) own.push_back(claim.spec.get());
    if (!claim.allocation) hold(hold_for(*pod, *claim.spec, claim.name));
  }
  if (extended) {
    needs.claims.push_back({*extended});
    needs.has_extended = true;
    hold(hold_for(*pod, *extended, {}));
  }
  hold(hold_for_fraction(*pod, extended_spec));

  auto demand = *pod->demand;
  demand.charges = charges_before_placement(store_, devices_, models_, *pod, own, extended_spec);
  if (needs.empty() && demand.charges->wanted == demand.requests && models_.models().empty()) demand.charges.reset();
  demand.devices = needs.empty() ? Shared<DeviceDemand>{} : needs_(std::move(needs));
  auto resolved = *pod;
  resolved.demand = demands_(std::move(demand));
  resolved.gated |= !missing.empty();
  return resolved;
}

}  // namespace troupe
