#include "core/explain/findings.hpp"

namespace troupe {
namespace {

std::string amount_words(const std::string& resource, Int128 amount) {
  return cat(amount_text(resource, saturated(amount)), " ", resource);
}

Fix raise_capability(const QueueNode& queue, const std::string& resource, Int128 gap) {
  auto raised = *queue.object;
  auto& most = raised.spec.capability[resource];
  most = saturated(most + gap);
  const nlohmann::json patch{{"spec", {{"capability", {{resource, amount_text(resource, most)}}}}}};
  return Fix::of(Remedy::Verb::patch, Shared<Queue>{std::move(raised)}, patch, "")
      .by(saturated(gap), resource, cat("raise the capability of queue ", queue.name, " by "));
}

/// Lowers the largest unused guarantee of a queue other than `own` and its ancestors, or else adds nodes.
Fix free_guarantee(const Ledger& ledger, const QueueNode& own, ResourceId id, Int128 gap, bool only_idle) {
  const auto& tree = ledger.queues().tree();
  const auto& resource = tree.names().name_of(id);
  const QueueNode* holder = nullptr;
  Int128 most = 0;
  for (const auto& [name, queue] : tree.nodes()) {
    const auto spare = queue.guarantee[id] - (only_idle ? queue.committed[id] : 0);
    if (spare <= most || &common_ancestor(own, queue) == &queue) continue;
    holder = &queue;
    most = spare;
  }
  if (!holder) return more_capacity(ledger, resource, gap);
  const auto cut = std::min(most, gap);
  auto lowered = *holder->object;
  const auto left = lowered.spec.guarantee[resource] = saturated(holder->guarantee[id] - cut);
  const nlohmann::json patch{{"spec", {{"guarantee", {{"resource", {{resource, amount_text(resource, left)}}}}}}}};
  return Fix::of(Remedy::Verb::patch, Shared<Queue>{std::move(lowered)}, patch, "")
      .by(saturated(cut), resource, cat("lower the guarantee of queue ", holder->name, " by "));
}

/// Raises `max` to the amount if it is lower, and otherwise `min`.
Fix raise_quota(const QuotaNode& node, const std::string& resource, Int128 amount) {
  if (!node.has_object())
    return Fix::in_words(
        cat("raise the max of ", node.name, " to ", amount_words(resource, amount), " in the args of ElasticQuota"));
  auto quota = *node.object;
  const bool raises_max = quota.spec.max.get(resource) < amount;
  const auto gap = saturated(amount - (raises_max ? quota.spec.max : quota.spec.min).get(resource));
  auto& weight = quota.spec.weight[resource];
  if (raises_max && weight == quota.spec.max.get(resource)) weight = saturated(amount);
  (raises_max ? quota.spec.max : quota.spec.min)[resource] = saturated(amount);
  const auto* field = raises_max ? "max" : "min";
  const nlohmann::json patch{{"spec", {{field, {{resource, amount_text(resource, saturated(amount))}}}}}};
  return Fix::of(Remedy::Verb::patch, Shared<Quota>{std::move(quota)}, patch, "")
      .by(gap, resource, cat("raise the ", field, " of quota ", node.name, " by "));
}

const QuotaResource* find_dimension(const QuotaNode& quota, const std::string& resource) {
  const auto found = std::ranges::find(quota.dimensions, resource, &QuotaResource::resource);
  return found == quota.dimensions.end() ? nullptr : &*found;
}

/// A fix that gives the quota a runtime of `wanted`: raise a max that caps it, or else raise a min.
Fix raise_runtime(const Ledger& ledger, const QuotaNode& quota, const std::string& resource, Int128 wanted) {
  const auto more = wanted - find_dimension(quota, resource)->used.all;
  for (const auto* level = &quota; !level->is_top() && find_dimension(*level, resource); level = level->parent) {
    const auto& dimension = *find_dimension(*level, resource);
    if (dimension.max < dimension.used.all + more) return raise_quota(*level, resource, dimension.used.all + more);
  }
  const auto* level = &quota;
  for (; !level->is_top() && find_dimension(*level, resource); level = level->parent) {
    const auto& dimension = *find_dimension(*level, resource);
    if (dimension.min < wanted) return raise_quota(*level, resource, wanted);
    if (!dimension.parent) break;
    // This level's min is being scaled down, so the parent needs enough to cover all its children's mins.
    wanted = 0;
    for (const auto* sibling : dimension.parent->children)
      wanted += sibling->place == QuotaResource::Place::sharer
                    ? std::max(sibling->guaranteed(),
                               sibling->lends ? std::min<Int128>(sibling->min, sibling->demand()) : sibling->min)
                    : 0;
  }
  if (!level->tree.empty() || !level->is_top())
    return Fix::in_words(cat("give the tree of quota ", quota.name, " ", amount_words(resource, wanted), " in all"));
  return more_capacity(ledger, resource, std::max<Int128>(1, wanted - find_dimension(*level, resource)->runtime()));
}

Fix attach(const QuotaTree& tree, const QuotaNode& home) {
  const auto* faulty = &home;
  for (std::set<const QuotaNode*> seen; seen.insert(faulty).second && tree.find(faulty->parent_name());)
    faulty = tree.find(faulty->parent_name());
  auto quota = *faulty->object;
  quota.spec.labels[quota_key::parent] = root_quota;
  const auto text =
      tree.find(faulty->parent_name())
          ? cat("hang quota ", faulty->name, " under the root, which ends the cycle")
          : cat("create the quota ", faulty->parent_name(), ", or hang ", faulty->name, " under the root");
  return Fix::of(Remedy::Verb::patch, Shared<Quota>{std::move(quota)},
                 {{"metadata", {{"labels", {{std::string{quota_key::parent}, root_quota}}}}}}, text);
}

}  // namespace

Finding queue_limit_finding(const Ledger& ledger, Workload workload, const OverLimit& over) {
  const auto& tree = ledger.queues().tree();
  const auto id = over.resource;
  const auto& resource = tree.names().name_of(id);
  const auto amount = [&](Int128 value) { return amount_text(resource, saturated(value)); };
  const auto asked = amount_words(resource, over.requested[id]);
  const auto free = over.limits[id] - over.used[id];
  if (over.check == OverLimit::Check::free_resources) {
    return {WaitCause::nodes,
            cat("its gang's minResources has ", asked, ", and the cluster has ", amount_words(resource, free), " free"),
            {more_capacity(ledger, resource, over.requested[id] - free)}};
  }
  const bool of_admission = over.check == OverLimit::Check::admission;
  Finding finding{WaitCause::queue};
  if (of_admission) {
    finding.summary =
        cat("its gang is not admitted: its minResources has ", asked, ", the gangs before it have ",
            amount(over.used[id]), ", and queue ", workload.queue()->name, " can hold ", amount(over.limits[id]));
  } else if (over.check == OverLimit::Check::min_resources) {
    finding.summary = cat("its gang's minResources has ", asked, ", and only ", amount(std::max<Int128>(0, free)),
                          over.is_capped() ? cat(" of queue ", over.owner) : "",
                          " is neither in use nor needed by gangs that have started");
  } else if (over.is_capped()) {
    finding.summary = cat("it needs ", asked, ", and queue ", over.owner, " holds ", amount(over.used[id]),
                          " of its capability of ", amount(over.limits[id]));
  } else {
    finding.summary =
        cat("it needs ", asked, ", and only ", amount(free), " is neither in use nor guaranteed to a queue");
  }
  if (over.is_capped()) {
    finding.fixes = {
        raise_capability(tree.nodes().at(over.owner), resource, std::min(over.excess[id], over.requested[id] - free))};
  } else if (of_admission && over.used[id] > tree.total()[id]) {
    finding.fixes = {more_capacity(ledger, resource, over.excess[id])};
  } else {
    finding.fixes = {free_guarantee(ledger, *workload.queue(), id, over.excess[id], !of_admission)};
  }
  return finding;
}

std::optional<Finding> find_quota(const CycleState& state) {
  const auto& usage = state.ledger.quotas();
  const auto* home = usage.home_of(state.pod);
  if (!home || state.store().is_yielded(Kind::quota)) return std::nullopt;
  if (home->object->spec.unreadable) return Finding{WaitCause::quota, cat("its quota ", home->name, " is unreadable")};
  if (!home->attached)
    return Finding{WaitCause::quota,
                   cat("its quota ", home->name, " is not attached to the root"),
                   {attach(*usage.tree(), *home)}};
  const auto refusal = check_quota(state, *home);
  if (!refusal) return std::nullopt;
  const auto& quota = *usage.tree()->find(refusal->owner);
  const auto id = refusal->resource;
  const auto resource = state.ledger.queues().tree().names().name_of(id);
  const auto& dimension = *find_dimension(quota, resource);
  const bool of_min = refusal->check == OverLimit::Check::quota_min;
  const auto limit = refusal->limits[id];
  const auto excess = refusal->excess[id];
  const bool is_of_runtime =
      !of_min && usage.has_runtime(quota) && (&quota == home || usage.args().checks_parents.has_value());
  const auto* limit_name = limit == dimension.max ? "max" : "runtime";
  return Finding{WaitCause::quota,
                 cat("it needs ", amount_words(resource, usage.amount_of(state.pod, resource)), ", and ",
                     of_min ? "the non-preemptible pods of " : "", "quota ", quota.name, of_min ? " use " : " uses ",
                     amount_text(resource, saturated(refusal->used[id])), " of its ", of_min ? "min" : limit_name,
                     " of ", amount_text(resource, saturated(limit))),
                 {!is_of_runtime ? raise_quota(quota, resource, limit + excess)
                                 : raise_runtime(state.ledger, quota, resource, limit + excess)}};
}

}  // namespace troupe
