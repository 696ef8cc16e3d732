#include "core/explain/switch_check.hpp"

#include "core/planning/gang_topology.hpp"
#include "core/status/queue_reporter.hpp"

namespace troupe {
namespace {

using Area = SwitchFindings::Area;

void check_flaws(std::span<const Flaw> flaws, const std::string& subject, SwitchFindings& findings) {
  for (const auto& [sort, message] : flaws) {
    const bool is_unsupported = sort == Flaw::Sort::unsupported;
    findings.add(
        Area::marks, is_unsupported, subject, message,
        is_unsupported ? "Remove it, or leave these workloads to their present scheduler." : "Correct the value.");
  }
}

void check_pod(const Ledger& ledger, const PodRecord& record, SwitchFindings& findings) {
  const auto& pod = *record.pod;
  if (pod.finished || pod.terminating) return;
  const auto subject = "pod " + pod.full_name();
  if (!record.served) {
    if (*pod.scheduler_name != "default-scheduler")
      findings.add(Area::schedulers, false, subject,
                   cat("troupe would not take pods that name ", in_quotes(*pod.scheduler_name)),
                   cat("If it is to replace that scheduler, add --scheduler-name ", *pod.scheduler_name, "."));
    return;
  }
  if (const auto& hold = pod.constraints->hold)
    findings.add(Area::marks, true, subject, hold->message,
                 "Pods like this would stay pending. Change them, or leave them to their present scheduler.");
  for (const auto& flaw : pod.membership->flaws) findings.add(Area::marks, false, subject, flaw, "Correct the value.");
  const auto& says = record.gang ? std::pair{record.gang->spec.queue, record.gang->spec.is_queue_optional}
                                 : std::pair{pod.membership->queue, pod.membership->is_queue_optional};
  if (const auto unknown = unknown_queue_flaw(ledger.store(), says.first, says.second))
    findings.add(Area::queues, true, subject, unknown->message,
                 "Create a Volcano Queue of that name, with the limits that the old queue has.");
  const auto* gang = record.gang;
  const auto obstacle = record.is_queued() && (!gang || gang->spec.unsupported.empty())
                            ? ledger.queues().obstacle(Workload{record})
                            : std::nullopt;
  if (!obstacle) return;
  const bool is_of_queue = obstacle->reason == WaitReason::queue;
  const bool is_closed = is_of_queue && Workload{record}.queue() && is_shut(Workload{record}.queue()->object->state);
  findings.add(
      is_of_queue ? Area::queues : Area::marks, !is_closed, subject, obstacle->message,
      is_of_queue ? "Pods like this would stay pending. Create or open the queue, or name another that has no children."
                  : "Pods like this would stay pending. Create what is missing, or remove the mark.");
}

void check_queues(const Ledger& ledger, SwitchFindings& findings) {
  auto& tree = ledger.queues().tree();
  tree.update_shares();
  for (const auto& [name, queue] : tree.nodes()) {
    if (!queue.exists()) continue;
    check_flaws(queue.object->flaws, "queue " + name, findings);
    if (const auto fault = report_on(tree, queue).fault; !fault.empty())
      findings.add(Area::queues, true, "queue " + name, fault,
                   "Correct its spec: troupe would work round it, and not as you may expect.");
  }
}

void check_quota_limits(const QuotaNode& quota, SwitchFindings& findings) {
  const auto& spec = quota.object->spec;
  const auto add = [&](std::string problem, std::string advice) {
    findings.add(Area::quotas, true, "quota " + quota.name, std::move(problem), std::move(advice));
  };
  if (!quota.attached)
    add("it is not attached to the root, so its pods would stay pending",
        "Create its parent, or correct the label that names it.");
  for (const auto& fault : quota.object->faults) add(fault, "Correct its spec.");
  for (const auto& [name, min] : spec.min) {
    Int128 of_children = 0;
    for (const auto* child : quota.children) of_children += child->object->spec.min.get(name);
    if (of_children > min)
      add(cat("its children's mins of ", name, " add up to more than its own"), "Lower theirs or raise its own.");
  }
}

}  // namespace

void SwitchFindings::add(Area area, bool is_unsafe, std::string subject, std::string problem, std::string advice) {
  auto& subjects = subjects_[{area, !is_unsafe, std::move(problem), std::move(advice)}];
  if (!subject.empty()) subjects.insert(std::move(subject));
}

std::vector<SwitchFindings::Item> SwitchFindings::items() const {
  std::vector<Item> all;
  all.reserve(subjects_.size());
  for (const auto& [key, subjects] : subjects_) {
    const auto& [area, is_safe, problem, advice] = key;
    all.push_back({area, !is_safe, problem, advice, subjects});
  }
  return all;
}

void check_objects(const Ledger& ledger, SwitchFindings& findings) {
  ledger.for_each_pod([&](const PodRecord& record) { check_pod(ledger, record, findings); });
  for (const auto& [key, gang] : ledger.queues().gangs()) {
    if (gang.members > 0 && gang.foreign == gang.members) continue;
    if (const auto fault = GangTopology::fault_of(ledger, gang))
      findings.add(Area::marks, true, cat("podgroup ", gang.ns, "/", gang.name), fault->message,
                   "Gangs like this would stay pending. Correct the name, or define the level.");
    auto names = gang.inner_groups;
    names.push_back({gang.dialect, gang.ns, gang.name});
    for (const auto& name : names) {
      if (const auto* group = ledger.store().find_group(name))
        check_flaws(group->flaws, cat("podgroup ", name.ns, "/", name.name), findings);
    }
  }
  for (const auto& [object, message] : ledger.networks().faults())
    findings.add(Area::marks, false, cat(info_of(kind_of(object)).name, " ", key_of(object)), message,
                 "Correct its spec.");
  check_queues(ledger, findings);
  const auto* quotas = ledger.quotas().tree();
  if (!quotas) return;
  for (const auto& quota : quotas->nodes()) {
    if (quota.has_object() && !is_built_in_quota(quota.name)) check_quota_limits(quota, findings);
  }
}

}  // namespace troupe
