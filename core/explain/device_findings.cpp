#include "core/binding/claim_life.hpp"
#include "core/explain/findings.hpp"
#include "core/placement/pod_claims.hpp"

namespace troupe {
namespace {

/// Ends the pod on the node that holds the most of what is wanted.
std::optional<Fix> end_holder(const CycleState& state, const PodClaims& claims, NodeId row) {
  const auto* own = state.ledger.find_pod(state.pod.uid);
  const PodRecord* holder = nullptr;
  std::int64_t most = 0;
  for (const auto* other : state.nodes().records_on(row)) {
    const bool may_end = !other->assumed() && (!other->gang || other->gang != own->gang);
    if (const auto held = may_end ? claims.held_by(*other) : 0; held > most)
      std::tie(holder, most) = std::pair{other, held};
  }
  if (!holder) return std::nullopt;
  auto fix =
      Fix::of(Remedy::Verb::remove, holder->watched, {},
              cat("end the pod ", holder->pod->full_name(), ", which holds devices of ", state.nodes().name(row)));
  for (const auto* claim : state.ledger.claims().of(*holder->pod)) {
    if (!claim->object) continue;
    const auto after = after_end_of(*holder->pod, **claim->object);
    fix.changes.push_back({after ? Shared{*after} : *claim->object, !after});
  }
  return fix;
}

}  // namespace

std::optional<Finding> find_missing_claim(const Ledger& ledger, const PodRecord& record) {
  const auto is_missing = [](const PodRecord& each) { return each.pod->gated && !each.watched->gated; };
  const auto* lacking = is_missing(record) ? &record : nullptr;
  if (!lacking && record.gang && record.gang->defined && record.gang->shortfall_of_members().size() > 0) {
    ledger.for_each_pod([&](const PodRecord& other) {
      if (other.gang == record.gang && is_missing(other) && (!lacking || other.pod->name < lacking->pod->name))
        lacking = &other;
    });
  }
  if (!lacking) return std::nullopt;
  const auto whose = lacking == &record ? "" : cat("its gang needs pod ", lacking->pod->name, ", and ");
  return Finding{WaitCause::devices,
                 whose + ledger.device_demands().missing_claim_of(*lacking->pod),
                 {Fix::in_words("create the claim or its template, and check that kube-controller-manager runs")}};
}

Finding device_finding(const CycleState& state, std::string summary, NodeId row) {
  const PodClaims claims{state};
  const auto& node = state.nodes().name(row);
  Finding finding{WaitCause::devices, std::move(summary)};
  if (!claims.reaches(row)) {
    finding.fixes = {Fix::in_words("make room on a node that its allocated claim reaches")};
    return finding;
  }
  const auto rooms = claims.requests_on(row);
  auto worst = std::ranges::find_if(rooms, [](const RequestRoom& each) { return each.free < each.wanted; });
  if (worst == rooms.end())
    worst = std::ranges::max_element(rooms, {}, [](const RequestRoom& each) { return each.obstacle.size(); });
  if (worst == rooms.end()) return finding;
  finding.summary += cat(" On ", node, ", request ", worst->request, " of claim ", worst->claim, " wants ",
                         counted(worst->wanted, "device"), "; ", worst->matching, " match and ", worst->free,
                         " of those are free", worst->obstacle.empty() ? "" : "; ", worst->obstacle, ".");
  const auto fix = claims.fits_when_free(row) ? end_holder(state, claims, row) : std::nullopt;
  finding.fixes = {fix.value_or(Fix::in_words(cat("add a node with ", counted(worst->wanted, "free device"),
                                                  " for request ", worst->request, ", or ask for other devices")))};
  return finding;
}

}  // namespace troupe
