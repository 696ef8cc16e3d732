#include <ranges>

#include "core/explain/findings.hpp"

namespace troupe {
namespace {

/// The gang's PodGroup, with `edit` applied to its spec.
template <class Edit>
Object edited_group(const Ledger& ledger, const Gang& gang, Edit edit) {
  const auto* known = ledger.store().find_group({gang.dialect, gang.ns, gang.name});
  auto group = known ? *known : PodGroup{.ns = gang.ns, .name = gang.name, .dialect = gang.dialect};
  edit(group.spec);
  return object_of(std::move(group));
}

/// The pod, with `edit` applied to its gang and queue membership.
template <class Edit>
Object edited_membership(Pod pod, Edit edit) {
  auto says = *pod.membership;
  edit(says);
  pod.membership = std::move(says);
  return Shared<Pod>{std::move(pod)};
}

nlohmann::json annotation_patch(std::string_view key, const std::string& value) {
  return {{"metadata", {{"annotations", {{std::string{key}, value}}}}}};
}

Fix ungate(Pod pod) {
  pod.gated = false;
  const auto text = cat("remove the scheduling gates of pod ", pod.full_name());
  return Fix::of(Remedy::Verb::patch, Shared<Pod>{std::move(pod)}, {{"spec", {{"schedulingGates", nullptr}}}}, text);
}

Fix open_queue(const QueueNode& queue) {
  const auto* shut = &queue;
  for (const auto* level = queue.parent; level; level = level->parent)
    shut = is_shut(level->object->state) ? level : shut;
  auto opened = *shut->object;
  opened.state = QueueState::open;
  return Fix::of(Remedy::Verb::patch, Shared<Queue>{std::move(opened)}, {{"status", {{"state", "Open"}}}},
                 cat("open queue ", shut->name, ": troupe queue open ", shut->name));
}

Fix move_to_leaf(const Ledger& ledger, Workload workload) {
  const auto* gang = workload.gang();
  const auto* leaf = workload.queue();
  while (!leaf->children.empty()) leaf = leaf->children.front();
  const auto text = cat("put it in a queue that has no children, such as ", leaf->name);
  if ((gang && gang->dialect->queue_field.empty()) || leaf == workload.queue())
    return Fix::in_words("put it in a queue that has no children");
  if (!gang)
    return Fix::of(Remedy::Verb::patch,
                   edited_membership(*workload.lone()->pod, [&](Membership& says) { says.queue = leaf->name; }),
                   annotation_patch(annotation::queue_name, leaf->name), text);
  return Fix::of(Remedy::Verb::patch, edited_group(ledger, *gang, [&](WorkloadSpec& spec) { spec.queue = leaf->name; }),
                 {{"spec", {{gang->dialect->queue_field, leaf->name}}}}, text);
}

}  // namespace

std::optional<Finding> find_gate(const Ledger& ledger, const PodRecord& record) {
  if (record.pod->gated) return Finding{WaitCause::gate, "it has scheduling gates", {ungate(*record.pod)}};
  const auto lacking = record.gang && record.gang->defined ? record.gang->shortfall_of_members().size() : 0;
  if (lacking == 0) return std::nullopt;
  std::set<const Pod*, MemberOrder> gated;
  ledger.for_each_pod([&](const PodRecord& other) {
    if (other.gang == record.gang && other.pod->gated && other.waiting()) gated.insert(other.pod.get());
  });
  if (gated.empty()) return std::nullopt;
  Finding finding{WaitCause::gate, cat("its gang needs ", counted(lacking, "more pod"), ", and ", gated.size(),
                                       " of its pods have scheduling gates")};
  for (const auto* pod : gated | std::views::take(lacking)) finding.fixes.push_back(ungate(*pod));
  return finding;
}

Finding hold_finding(const Ledger& ledger, Workload workload, const Hold& hold) {
  Finding finding{hold.reason == WaitReason::queue ? WaitCause::queue : WaitCause::group, hold.message};
  if (!workload.queue() && hold.reason == WaitReason::gang && !workload.gang()->dialect->min_field.empty() &&
      workload.gang()->fault.empty()) {
    const auto& gang = *workload.gang();
    const auto group = edited_group(ledger, gang, [&](WorkloadSpec& spec) { spec.root.min = gang.members; });
    finding.fixes = {Fix::of(Remedy::Verb::create, group, {{"spec", spec_patch(gang.dialect->min_field, gang.members)}},
                             cat("create the PodGroup ", gang.ns, "/", gang.name))};
  }
  if (!workload.queue()) return finding;
  const auto& queue = *workload.queue();
  if (const auto* closed = queue.obstacle().empty() ? queue.closed_to(workload.ns()) : nullptr)
    finding.fixes = {Fix::in_words(cat("put it in another queue, or add ", workload.ns(), " to the annotation ",
                                       annotation::namespaces, " of queue ", closed->name))};
  if (hold.message != queue.obstacle() || queue.object->spec.unreadable) return finding;
  if (!queue.exists() && queue.children.empty() && queue.parent) {
    finding.fixes = {Fix::of(Remedy::Verb::create, Shared<Queue>{{.name = queue.name}}, {{"spec", {{"weight", 1}}}},
                             cat("create the Queue ", queue.name))};
  } else {
    finding.fixes = {is_open(queue.object->state) ? move_to_leaf(ledger, workload) : open_queue(queue)};
  }
  return finding;
}

Finding missing_pods_finding(const Ledger& ledger, const Gang& gang, const Shortfall& missing) {
  nlohmann::json patch;
  auto summary = cat("its gang has ", gang.spec.root.min - missing.members, " of the ",
                     counted(gang.spec.root.min, "pod"), " that must start together");
  auto text = cat("create ", counted(missing.size(), "more pod"), " in ", gang.name);
  if (gang.dialect->min_field.empty() || gang.parts) {
    for (const auto& [name, count] : missing.details()) summary += cat(", and lacks ", count, " of ", name);
    return {WaitCause::members, summary, {Fix::in_words(text + ", or lower its minimum")}};
  }
  text += ", or lower its";
  const auto group = edited_group(ledger, gang, [&](WorkloadSpec& spec) {
    const auto& dialect = *gang.dialect;
    if (missing.members > 0) {
      patch = spec_patch(dialect.min_field, spec.root.min -= static_cast<std::int32_t>(missing.members));
      text += cat(" ", dialect.min_field, " to ", spec.root.min);
    }
    for (const auto& [role, count] : missing.details()) {
      const auto min = spec.roles[role] -= static_cast<std::int32_t>(count);
      summary += cat(", and lacks ", count, " of the role ", role);
      text += cat(patch.is_null() ? " " : " and ", dialect.role_min_field, " of ", role, " to ", min);
      patch[dialect.role_min_field][role] = min;
    }
  });
  return Finding{WaitCause::members, summary, {Fix::of(Remedy::Verb::patch, group, {{"spec", patch}}, text)}};
}

Finding reservation_finding(const Ledger& ledger, Workload holder, WallTime now) {
  const auto name = holder.full_name();
  Finding finding{WaitCause::reservation,
                  cat("the room that it would fit in is reserved for ", name, ", which ",
                      holder.is_broken() ? "runs below its minimum" : "is overdue", " and needs ",
                      counted(ledger.reserved().nodes.size(), "pod"), " placed")};
  if (holder.is_broken() || (holder.gang() && !holder.gang()->has_group)) {
    finding.fixes = {Fix::in_words(cat("wait until ", name, " has its pods"))};
    return finding;
  }
  const auto max_wait = std::chrono::ceil<std::chrono::minutes>(now - holder.created()) + 10min;
  const auto object = holder.lone()
                          ? edited_membership(*holder.lone()->pod, [&](Membership& says) { says.max_wait = max_wait; })
                          : edited_group(ledger, *holder.gang(), [&](WorkloadSpec& spec) { spec.max_wait = max_wait; });
  const auto value = cat(max_wait.count(), "m");
  finding.fixes = {Fix::of(Remedy::Verb::patch, object, annotation_patch("volcano.sh/sla-waiting-time", value),
                           cat("let ", name, " wait longer: set its volcano.sh/sla-waiting-time to ", value))};
  return finding;
}

}  // namespace troupe
