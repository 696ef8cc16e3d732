#include "core/explain/findings.hpp"
#include "core/placement/volume_matching.hpp"

// Fixes for what a pod itself asks of volumes and spread.

namespace troupe {
namespace {

std::string terms_text(const std::vector<NodeTerm>& terms) {
  std::vector<std::string> each;
  for (const auto& term : terms) {
    std::vector<std::string> parts;
    for (const auto* requirements : {&term.on_labels, &term.on_name}) {
      for (const auto& [key, op, values] : *requirements)
        parts.push_back(op == Operator::in ? cat(key, "=", join(values, "|"))
                                           : cat(key, " ", name_of(op), " ", join(values, "|")));
    }
    each.push_back(join(parts, " and "));
  }
  return join(each, ", or ");
}

/// Supposes a volume that every node reaches.
Fix provide_volume(const Claim& claim) {
  const auto& terms = claim.terms;
  auto fix = Fix::in_words(cat("create a PersistentVolume of ", Quantity::from_units(terms.bytes).text(),
                               terms.storage_class.empty() ? " with no class" : " in class " + terms.storage_class,
                               " for claim ", claim.full_name(), ", or see why none is provisioned"));
  fix.remedy.command = {"kubectl", "describe", "persistentvolumeclaim", claim.name, "-n", claim.ns};
  const Volume volume{
      .name = cat("for-", claim.ns, "-", claim.name), .terms = terms, .claim = {claim.ns, claim.name, claim.uid}};
  auto bound = claim;
  bound.volume = volume.name;
  bound.bind_completed = true;
  bound.lost = false;
  fix.changes = {{Shared{volume}}, {Shared{std::move(bound)}}};
  return fix;
}

}  // namespace

std::optional<Fix> fix_volumes(const CycleState& state) {
  std::optional<Fix> of_unbound;
  for (const auto& use : state.constraints().claims) {
    const auto key = state.pod.claim_key(use);
    const auto* claim = state.store().find<Claim>(key);
    if (!claim || claim->terminating)
      return Fix::in_words(cat("create the PersistentVolumeClaim ", key, claim ? " again, once it has gone" : ""));
    const auto* volume = claim->is_bound() ? state.store().find<Volume>(claim->volume) : nullptr;
    if (volume && volume->node_affinity && nodes_reaching(*volume, state.ledger).empty())
      return Fix::in_words(cat("add or bring back a node with ", terms_text(*volume->node_affinity),
                               ", since no other reaches the volume ", volume->name));
    if (!volume && !of_unbound) of_unbound = provide_volume(*claim);
  }
  return of_unbound;
}

Fix fix_spread(const CycleState& state, NodeId row) {
  const auto& node = *state.nodes().node(row);
  const auto& own = state.constraints().spread;
  const auto unlabelled = std::ranges::find_if(
      own, [&](const SpreadConstraint& each) { return each.hard && !node.labels.contains(each.topology_key); });
  if (unlabelled != own.end())
    return Fix::in_words(cat("give the nodes the label ", unlabelled->topology_key, ", which it spreads over and ",
                             node.name, " lacks"));
  if (own.empty())
    return Fix::in_words(
        "add a node to the emptiest domain, or soften the default spread constraints of the scheduler's config");

  auto pod = *state.ledger.find_pod(state.pod.uid)->watched;
  auto constraints = *pod.constraints;
  std::vector<std::string> keys;
  for (auto& each : constraints.spread) {
    if (std::exchange(each.hard, false)) keys.push_back(each.topology_key);
  }
  pod.constraints = std::move(constraints);
  // A pod's constraints cannot be patched, and all members of a gang get the same words.
  const auto text = cat("in its pod template, raise the maxSkew of the spread over ", join(keys, " and "),
                        ", or make that ScheduleAnyway");
  return {{}, {{Shared{std::move(pod)}}}, text, 0, [text](std::int64_t) { return std::string{text}; }};
}

}  // namespace troupe
