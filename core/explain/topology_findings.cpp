#include "core/explain/findings.hpp"
#include "core/model/pod_life.hpp"

namespace troupe {
namespace {

Remedy wider_level(const Gang& gang, const NoDomain& none, int tier) {
  const auto& [names, number] = none.tree->level(tier);
  Remedy remedy{
      cat("or, in place of that, require only ", none.tree->title_of(tier), ", the lowest level that has room now")};
  const auto& request = gang.spec.root.topology;
  if (!gang.has_group || !none.is_of_whole_gang || gang.asking_members > 0 || !request || request->field.empty() ||
      (!request->highest_tier && names.empty()))
    return remedy;
  const auto value = request->highest_tier ? nlohmann::json(number) : nlohmann::json(names.front());
  return {remedy.text, Remedy::Verb::patch, gang.dialect->kind,
          gang.ns,     gang.name,           nlohmann::json{{"spec", spec_patch(request->field, value)}}.dump()};
}

}  // namespace

Finding topology_finding(const Ledger& ledger, Planner& planner, Transaction& transaction, const Request& request,
                         const NoDomain& none) {
  Finding finding{.blocker = WaitCause::topology, .summary = none.hold.message, .domains = none.best};
  if (!none.tree) return finding;
  const auto* gang = request.workload.gang();
  const auto clearing = planner.fewest_to_clear(transaction, request, [&](const PodRecord& record) {
    return record.gang != gang && !record.assumed() && !belongs_to_its_node(*record.pod);
  });
  for (const auto& group : clearing ? std::span{clearing->pods} : std::span<const VictimGroup>{}) {
    const auto& pod = ledger.find_pod(group.first().pod->uid)->pod;
    finding.fixes.push_back(
        Fix::of(Remedy::Verb::remove, pod, {}, cat("move the pod ", pod->full_name(), " off ", pod->node)));
  }
  if (!clearing)
    finding.fixes = {Fix::in_words(cat("add nodes to ", none.best.empty() ? "the network" : none.best.front().first))};
  if (const auto tier = planner.lowest_tier_that_fits(transaction, request, none.tier))
    finding.alternative = wider_level(*gang, none, *tier);
  return finding;
}

}  // namespace troupe
