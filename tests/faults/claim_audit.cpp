#include "tests/faults/claim_audit.hpp"

#include "tests/faults/auditor.hpp"
#include "tests/faults/device_users.hpp"

namespace troupe::test {
namespace {

Json results_in(const Json& claim) { return list_at(claim, "/status/allocation/devices/results"); }

/// With an empty name for each that its status should name and does not.
std::vector<std::string> claim_names_of(const Json& pod) {
  std::vector<std::string> names;
  for (const auto& use : list_at(pod, "/spec/resourceClaims"))
    names.push_back(use.value("resourceClaimName", text_at(pod, "/status/resourceClaimStatuses/0/resourceClaimName")));
  if (pod["spec"]["containers"][0]["resources"]["requests"].contains(extended_gpu))
    names.push_back(text_at(pod, "/status/extendedResourceClaimStatus/resourceClaimName"));
  return names;
}

}  // namespace

void check_allocations(const ApiServer& server) {
  std::map<std::string, std::string> holders;
  for (const auto& [name, claim] : server.all(Kind::resource_claim)) {
    for (const auto& result : results_in(claim)) {
      const auto [holder, is_first] =
          holders.emplace(cat(text_at(result, "/pool"), "/", text_at(result, "/device")), name);
      insist(is_first, holder->first, " is allocated to both ", holder->second, " and ", name);
      insist(claim["metadata"].contains("finalizers"), name, " is allocated without the finalizer");
    }
  }
}

void check_claims_of(const ApiServer& server, const Json& pod) {
  for (const auto& name : claim_names_of(pod)) {
    const auto found = server.all(Kind::resource_claim).find(name);
    insist(found != server.all(Kind::resource_claim).end(), name_in(pod), " is bound without its claim ", name);
    const auto& claim = found->second;
    const auto results = results_in(claim);
    const auto reaches = [&](const Json& each) {
      return each["pool"] == "fabric" || each["pool"] == pod["spec"]["nodeName"];
    };
    insist(results.size() == claim["spec"]["devices"]["requests"][0]["exactly"]["count"] &&
               std::ranges::all_of(results, reaches),
           name_in(pod), " is bound where ", name, " lacks its devices");
    insist(std::ranges::any_of(list_at(claim, "/status/reservedFor"),
                               [&](const Json& each) { return each["uid"] == pod["metadata"]["uid"]; }),
           name_in(pod), " is bound, though ", name, " is not reserved for it");
  }
}

void check_claims_at_rest(const ApiServer& server) {
  for (const auto& [name, claim] : server.all(Kind::resource_claim)) {
    const auto consumers = list_at(claim, "/status/reservedFor");
    insist(!consumers.empty() || results_in(claim).empty(), name, " holds devices for no pod");
    for (const auto& each : consumers) {
      const auto pod = server.all(Kind::pod).find(each["name"]);
      insist(pod != server.all(Kind::pod).end() && pod->second["spec"].contains("nodeName"), name, " is reserved for ",
             text_at(each, "/name"), ", which is not bound");
    }
  }
  for (const auto& [name, pod] : server.all(Kind::pod)) {
    if (pod["spec"].contains("nodeName")) check_claims_of(server, pod);
  }
}

}  // namespace troupe::test
