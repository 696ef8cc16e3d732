#include "core/placement/device_results.hpp"

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>

namespace troupe {
namespace {

/// The same for the same text, so that runs repeat.
std::string uuid_of(const std::string& text) {
  return to_string(boost::uuids::name_generator_sha1{boost::uuids::ns::oid()}(text));
}

FlatMap<std::int64_t> consumed_by(const DeviceAllocator::Candidate& candidate) {
  FlatMap<std::int64_t> consumed;
  auto capacity = candidate.entry().shape.capacity->begin();
  for (const auto amount : candidate.consumed) consumed[(capacity++)->first] = amount;
  return consumed;
}

DeviceReach common_reach(std::span<const DeviceAllocator::Pick> picks, const std::string& node) {
  NodeTerm all;
  const auto add = [](const std::vector<Requirement>& more, std::vector<Requirement>& known) {
    std::ranges::copy_if(more, std::back_inserter(known),
                         [&](const auto& each) { return std::ranges::count(known, each) == 0; });
  };
  for (const auto& pick : picks) {
    const auto& device = *pick.candidate->entry().device;
    const auto& terms = device.reach.terms;
    // The API allows one term. More could not be joined into one.
    if (!device.reach.node.empty() || device.binds_to_node || (terms && terms->size() != 1)) return {node};
    if (!terms) continue;
    add(terms->front().on_labels, all.on_labels);
    add(terms->front().on_name, all.on_name);
  }
  return all.empty() ? DeviceReach{} : DeviceReach{"", std::vector{std::move(all)}};
}

std::vector<DeviceConfig> config_for(const ObjectStore& store, const ClaimSpec& spec,
                                     const std::vector<const DeviceRequest*>& taken) {
  std::vector<DeviceConfig> config;
  std::set<std::string> classes;
  for (const auto* first : taken) {
    if (!classes.insert(first->device_class).second) continue;
    std::vector<std::string> users;
    for (const auto* request : taken) {
      if (request->device_class == first->device_class) users.push_back(request->name);
    }
    for (const auto& opaque : store.find<DeviceClass>(first->device_class)->config)
      config.push_back({users, opaque, true});
  }
  std::ranges::copy_if(spec.config, std::back_inserter(config), [&](const DeviceConfig& each) {
    return each.requests.empty() ||
           std::ranges::any_of(taken, [&](const DeviceRequest* request) { return request->is_among(each.requests); });
  });
  return config;
}

}  // namespace

Allocation allocation_of(const Ledger& ledger, const ResourceClaim& claim, std::span<const DeviceAllocator::Pick> picks,
                         NodeId row) {
  Allocation allocation{.reach = common_reach(picks, ledger.nodes().name(row))};
  std::vector<const DeviceRequest*> taken;
  for (const auto& [option, candidate] : picks) {
    const auto& request = *option->request;
    const auto& device = *candidate->entry().device;
    if (taken.empty() || taken.back() != &request) taken.push_back(&request);
    const auto share =
        device.is_shared()
            ? uuid_of(cat(claim.uid, claim.full_name(), " ", ledger.sequence(), " ", allocation.results.size()))
            : "";
    allocation.results.push_back({request.name, candidate->pool->driver(), candidate->pool->name(), device.name,
                                  request.admin_access, share, consumed_by(*candidate), device.binding_conditions,
                                  device.failure_conditions});
  }
  allocation.config = config_for(ledger.store(), *claim.spec, taken);
  return allocation;
}

ResourceClaim extended_claim_of(const Ledger& ledger, const Pod& pod, std::span<const DeviceAllocator::Pick> picks) {
  ClaimSpec spec;
  for (const auto& [option, candidate] : picks) {
    const auto& asked = *option->request;
    if (spec.find(asked.name)) continue;
    auto& request = spec.requests.emplace_back().emplace_back(asked.name, asked.device_class);
    request.count = asked.count;
    if (!asked.fraction.empty()) request.capacity = consumed_by(*candidate);
  }
  // As the API server would make it from `generateName`. Knowing it beforehand makes creating it safe to repeat.
  constexpr std::size_t longest_pod_name = 228;
  auto stem = pod.name.substr(0, longest_pod_name);
  if (stem.ends_with('.')) stem.pop_back();
  const auto name = cat(stem, "-extended-resources-", uuid_of(cat(pod.uid, " ", ledger.sequence())).substr(0, 5));
  return {.ns = pod.ns, .name = name, .owner_uid = pod.uid, .spec = std::move(spec), .is_extended = true};
}

}  // namespace troupe
