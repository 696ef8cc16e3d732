#include "core/admission/workloads.hpp"

#include <array>

namespace troupe {
namespace {

std::string workload_key(std::string_view ns, std::string_view kind, std::string_view name) {
  return cat(ns, "/", kind, "/", name);
}

/// A stand-in for the controller's pod template hash: one value per workload.
std::string revision_of(const WorkloadResource& workload) {
  std::uint32_t hash = 0;
  for (const char c : workload.name) hash = (hash * 131) + static_cast<unsigned char>(c);
  return absl::StrCat(absl::Hex(hash, absl::kZeroPad8), "rs");
}

std::vector<Toleration> daemon_tolerations(const PodSpec& pod_template) {
  auto tolerations = pod_template.constraints.tolerations;
  const auto add = [&](std::string_view condition, TaintEffect effect) {
    tolerations.push_back({.key = cat("node.kubernetes.io/", condition), .any_value = true, .effect = effect});
  };
  for (const auto* condition : {"not-ready", "unreachable"}) add(condition, TaintEffect::no_execute);
  for (const auto* condition : {"disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"}) {
    add(condition, TaintEffect::no_schedule);
  }
  if (pod_template.host_network) add("network-unavailable", TaintEffect::no_schedule);
  return tolerations;
}

bool daemon_belongs_on(const Node& node, const PodSpec& pod_template, std::span<const Toleration> tolerations) {
  const auto& constraints = pod_template.constraints;
  const auto& required = constraints.node_affinity.required;
  const auto matches = [&](const NodeTerm& term) { return term.matches(node.name, node.labels); };
  const auto repels = [&](const Taint& taint) { return taint.is_hard() && !tolerated(taint, tolerations); };
  return (pod_template.pod.node.empty() || pod_template.pod.node == node.name) &&
         Selector::of(constraints.node_selector).matches(node.labels) &&
         (!required || std::ranges::any_of(*required, matches)) && std::ranges::none_of(node.taints, repels);
}

/// The node that a DaemonSet's pod is on or meant for.
std::string target_of(const Pod& pod) {
  const auto& required = pod.constraints->node_affinity.required;
  if (!pod.node.empty() || !required || required->empty() || required->front().on_name.empty()) return pod.node;
  return required->front().on_name.front().values.at(0);
}

std::int64_t wanted_at_once(const WorkloadResource& workload) {
  if (workload.kind != WorkloadKind::job) return workload.replicas;
  // Without `completions`, a Job starts nothing new once any pod has succeeded.
  if (!workload.completions) return workload.succeeded > 0 ? 0 : workload.replicas;
  return std::min(workload.replicas, *workload.completions - workload.succeeded);
}

}  // namespace

std::string_view name_of(WorkloadKind kind) {
  constexpr std::array<std::string_view, 6> names{"StatefulSet",           "DaemonSet", "Deployment", "ReplicaSet",
                                                  "ReplicationController", "Job"};
  return names.at(static_cast<std::size_t>(kind));
}

WorkloadExpander::WorkloadExpander(std::span<const WorkloadResource> workloads, std::span<const Shared<Pod>> pods,
                                   std::span<const Shared<Node>> nodes)
    : nodes_{nodes} {
  if (workloads.empty()) return;
  std::map<std::string, std::string> deployment_of;
  for (const auto& workload : workloads) {
    auto key = workload_key(workload.ns, name_of(workload.kind), workload.name);
    if (workload.kind == WorkloadKind::replica_set)
      deployment_of[key] = workload.owner.kind == "Deployment" ? workload.owner.name : "";
    workloads_.insert(std::move(key));
  }
  for (const auto& pod : pods) {
    taken_names_.insert(pod->full_name());
    const auto& owner = *pod->owner;
    if (owner.kind.empty()) {
      orphans_[pod->ns].push_back(pod.get());
      for (const auto& [key, value] : *pod->labels) orphans_[cat(pod->ns, "/", key, "=", value)].push_back(pod.get());
      continue;
    }
    const auto key = workload_key(pod->ns, owner.kind, owner.name);
    owned_[key].push_back(pod.get());
    if (owner.kind != "ReplicaSet") continue;
    // A dump often lacks the ReplicaSets. Their names are the Deployment's, a dash and a hash.
    const auto known = deployment_of.find(key);
    const auto deployment = known != deployment_of.end() ? known->second : owner.name.substr(0, owner.name.rfind('-'));
    owned_[workload_key(pod->ns, "Deployment", deployment)].push_back(pod.get());
  }
}

std::size_t WorkloadExpander::vacancy_count(const WorkloadResource& workload) const {
  if (is_idle(workload)) return 0;
  if (workload.kind == WorkloadKind::daemon_set) return nodes_without_daemon(workload).size();
  auto missing = wanted_at_once(workload);
  for (const auto* pod : pods_of(workload)) missing -= pod->finished || pod->terminating ? 0 : 1;
  return std::max<std::int64_t>(0, missing);
}

std::vector<WorkloadExpander::Vacancy> WorkloadExpander::take_vacancies(const WorkloadResource& workload) {
  std::vector<Vacancy> vacancies;
  if (is_idle(workload)) return vacancies;
  const auto offer = [&](Vacancy vacancy) {
    const bool is_free = taken_names_.insert(cat(workload.ns, "/", vacancy.name)).second;
    if (is_free) vacancies.push_back(std::move(vacancy));
    return is_free;
  };
  const auto offer_ordinal = [&](std::int64_t ordinal) {
    offer({.name = cat(workload.name, "-", ordinal), .ordinal = ordinal});
  };
  if (workload.kind == WorkloadKind::stateful_set) {
    for (std::int64_t i = 0; i < workload.replicas; ++i) offer_ordinal(workload.first_ordinal + i);
  } else if (workload.kind == WorkloadKind::daemon_set) {
    for (const auto* node : nodes_without_daemon(workload)) {
      auto name = cat(workload.name, "-", node->name);
      while (!offer({name, node->name})) name += "-0";
    }
  } else {
    const auto count = vacancy_count(workload);
    for (std::int64_t ordinal = 0; vacancies.size() < count; ++ordinal) offer_ordinal(ordinal);
  }
  return vacancies;
}

/// A workload whose owner is also in the input creates no pods: its owner does.
bool WorkloadExpander::is_idle(const WorkloadResource& workload) const {
  return workload.terminating ||
         workloads_.contains(workload_key(workload.ns, workload.owner.kind, workload.owner.name));
}

std::vector<const Pod*> WorkloadExpander::pods_of(const WorkloadResource& workload) const {
  const auto listed = [](const auto& index, const std::string& key) {
    const auto found = index.find(key);
    return found == index.end() ? std::span<const Pod* const>{} : found->second;
  };
  const auto owned = listed(owned_, workload_key(workload.ns, name_of(workload.kind), workload.name));
  std::vector<const Pod*> pods{owned.begin(), owned.end()};
  if (workload.selector.requirements.empty()) return pods;
  auto candidates = listed(orphans_, workload.ns);
  for (const auto& [key, op, values] : workload.selector.requirements) {
    if (op != Operator::in || values.size() != 1) continue;
    const auto labelled = listed(orphans_, cat(workload.ns, "/", key, "=", values.front()));
    if (labelled.size() < candidates.size()) candidates = labelled;
  }
  std::ranges::copy_if(candidates, std::back_inserter(pods),
                       [&](const Pod* pod) { return workload.selector.matches(*pod->labels); });
  return pods;
}

std::vector<const Node*> WorkloadExpander::nodes_without_daemon(const WorkloadResource& workload) const {
  absl::flat_hash_set<std::string> served;
  for (const auto* pod : pods_of(workload)) {
    if (!pod->finished) served.insert(target_of(*pod));
  }
  const auto tolerations = daemon_tolerations(workload.pod_template);
  std::vector<const Node*> nodes;
  for (const auto& node : nodes_) {
    if (!served.contains(node->name) && daemon_belongs_on(*node, workload.pod_template, tolerations))
      nodes.push_back(node.get());
  }
  return nodes;
}

PodSpec instantiate(const WorkloadResource& workload, const WorkloadExpander::Vacancy& vacancy) {
  auto spec = workload.pod_template;
  spec.pod.uid.clear();
  spec.pod.ns = workload.ns;
  spec.pod.name = vacancy.name;
  spec.owner = {std::string{name_of(workload.kind)}, workload.name};
  auto& constraints = spec.constraints;
  switch (workload.kind) {
    case WorkloadKind::deployment:
      spec.owner = {"ReplicaSet", cat(workload.name, "-", revision_of(workload))};
      spec.labels["pod-template-hash"] = revision_of(workload);
      break;
    case WorkloadKind::stateful_set:
      spec.labels["controller-revision-hash"] = cat(workload.name, "-", revision_of(workload));
      spec.labels["statefulset.kubernetes.io/pod-name"] = vacancy.name;
      spec.labels["apps.kubernetes.io/pod-index"] = cat(vacancy.ordinal);
      for (const auto& claim : workload.claim_templates) constraints.claims.push_back({cat(claim, "-", vacancy.name)});
      break;
    case WorkloadKind::daemon_set:
      spec.labels["controller-revision-hash"] = revision_of(workload);
      constraints.tolerations = daemon_tolerations(spec);
      constraints.node_affinity.required = {NodeTerm{.on_name = {{"metadata.name", Operator::in, {vacancy.target}}}}};
      break;
    case WorkloadKind::job:
      spec.labels.fill_from({{"job-name", workload.name}, {"batch.kubernetes.io/job-name", workload.name}});
      break;
    default:
      break;
  }
  return spec;
}

std::optional<Object> controller_of(const WorkloadResource& workload) {
  auto selector = workload.selector;
  switch (workload.kind) {
    case WorkloadKind::deployment:
      selector.requirements.push_back({"pod-template-hash", Operator::in, {revision_of(workload)}});
      return Shared<ReplicaSet>{
          {workload.ns, cat(workload.name, "-", revision_of(workload)), selector, workload.is_gang}};
    case WorkloadKind::replica_set:
      return Shared<ReplicaSet>{{workload.ns, workload.name, selector, workload.is_gang}};
    case WorkloadKind::stateful_set:
      return Shared<StatefulSet>{{workload.ns, workload.name, selector, workload.is_gang}};
    case WorkloadKind::replication_controller:
      return Shared<ReplicationController>{{workload.ns, workload.name, selector, workload.is_gang}};
    case WorkloadKind::job:
      if (!workload.is_gang) return std::nullopt;
      return Shared<BatchJob>{{workload.ns, workload.name, {}, true}};
    default:
      return std::nullopt;
  }
}

}  // namespace troupe
