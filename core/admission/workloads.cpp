#include "core/admission/workloads.hpp"

#include <array>

#include "core/admission/admit_resources.hpp"

namespace troupe {
namespace {

std::string workload_key(std::string_view ns, std::string_view kind, std::string_view name) {
  return cat(ns, "/", kind, "/", name);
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

bool has_fixed_name(const WorkloadResource& workload, const Pod& pod) {
  if (workload.replication == Replication::single) return workload.replicas > 0;
  const auto ordinal = parse_integer(pod.name.substr(pod.name.rfind('-') + 1)).value_or(-1);
  return ordinal >= workload.first_ordinal && ordinal < workload.first_ordinal + workload.replicas;
}

}  // namespace

std::string target_of(const Pod& pod) {
  const auto& required = pod.constraints->node_affinity.required;
  if (!pod.node.empty() || !required || required->empty() || required->front().on_name.empty()) return pod.node;
  return required->front().on_name.front().values.at(0);
}

WorkloadExpander::WorkloadExpander(std::span<const WorkloadResource> workloads, std::span<const Shared<Pod>> pods,
                                   std::span<const Shared<Node>> nodes)
    : nodes_{nodes} {
  if (workloads.empty()) return;
  std::map<std::string, std::string> deployment_of;
  for (const auto& workload : workloads) {
    auto key = workload_key(workload.ns, workload.source.kind, workload.source.name);
    if (workload.source.kind == "ReplicaSet")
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

    const auto known = deployment_of.find(key);
    const auto deployment = known != deployment_of.end() ? known->second : deployment_behind(owner.name);
    owned_[workload_key(pod->ns, "Deployment", deployment)].push_back(pod.get());
  }
}

std::size_t WorkloadExpander::vacancy_count(const WorkloadResource& workload) const {
  if (is_idle(workload)) return 0;
  if (workload.replication == Replication::by_node) return nodes_without_daemon(workload).size();
  auto missing = workload.wanted();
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
  if (workload.replication == Replication::by_ordinal) {
    for (auto ordinal = workload.first_ordinal; ordinal < workload.first_ordinal + workload.replicas; ++ordinal)
      offer({.name = cat(workload.name, "-", ordinal), .ordinal = ordinal});
  } else if (workload.replication == Replication::single) {
    if (workload.replicas > 0 && pods_of(workload).empty()) offer({.name = workload.name});
  } else if (workload.replication == Replication::by_node) {
    for (const auto* node : nodes_without_daemon(workload)) {
      auto name = cat(workload.name, "-", node->name);
      while (!offer({name, node->name})) name += "-0";
    }
  } else {
    std::int64_t suffix = 0;
    for (const auto index : free_indexes(workload, vacancy_count(workload))) {
      if (!workload.ordinal_labels.empty()) suffix = std::max(suffix, index);
      while (!offer({.name = cat(workload.name, "-", suffix++), .ordinal = index})) {
      }
    }
  }
  return vacancies;
}

/// The lowest that no pod has, as an Indexed Job gives them out.
std::vector<std::int64_t> WorkloadExpander::free_indexes(const WorkloadResource& workload, std::size_t count) const {
  absl::flat_hash_set<std::int64_t> taken;
  for (const auto* pod : workload.ordinal_labels.empty() ? std::vector<const Pod*>{} : pods_of(workload)) {
    if (pod->phase == PodPhase::succeeded || (!pod->finished && !pod->terminating))
      taken.insert(parse_integer(pod->labels->get(workload.ordinal_labels.front())).value_or(-1));
  }
  std::vector<std::int64_t> indexes;
  for (std::int64_t index = 0; indexes.size() < count; ++index) {
    if (!taken.contains(index)) indexes.push_back(index);
  }
  return indexes;
}

bool WorkloadExpander::is_idle(const WorkloadResource& workload) const {
  return workloads_.contains(workload_key(workload.ns, workload.owner.kind, workload.owner.name));
}

std::vector<const Pod*> WorkloadExpander::kept_of(const WorkloadResource& workload, std::vector<const Pod*> pods) {
  if (workload.replication == Replication::by_count) {
    // Controllers remove first those that have no node, and then the youngest.
    std::ranges::sort(pods, {}, [](const Pod* pod) { return std::tuple{pod->node.empty(), pod->created, pod->name}; });
    pods.resize(std::clamp<std::int64_t>(workload.wanted(), 0, std::ssize(pods)));
  } else if (workload.replication != Replication::by_node) {
    std::erase_if(pods, [&](const Pod* pod) { return !has_fixed_name(workload, *pod); });
  }
  return pods;
}

std::vector<const Pod*> WorkloadExpander::pods_of(const WorkloadResource& workload) const {
  const auto listed = [](const auto& index, const std::string& key) {
    const auto found = index.find(key);
    return found == index.end() ? std::span<const Pod* const>{} : found->second;
  };
  const auto& controller = workload.source.kind == "Deployment" ? workload.source : workload.pod_template.owner;
  const auto of_role = Selector::of(workload.role_labels);
  std::vector<const Pod*> pods;
  std::ranges::copy_if(listed(owned_, workload_key(workload.ns, controller.kind, controller.name)),
                       std::back_inserter(pods), [&](const Pod* pod) { return of_role.matches(*pod->labels); });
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
  for (const auto& key : workload.ordinal_labels) spec.labels[key] = cat(vacancy.ordinal);
  if (!workload.ordinal_labels.empty() && spec.pod.rank < 0) spec.pod.rank = static_cast<std::int32_t>(vacancy.ordinal);
  for (const auto& key : workload.name_labels) spec.labels[key] = vacancy.name;
  auto& constraints = spec.constraints;
  for (const auto& [claim, json] : workload.claim_templates)
    constraints.claims.push_back({cat(claim, "-", vacancy.name)});
  if (workload.replication == Replication::by_node) {
    constraints.tolerations = daemon_tolerations(spec);
    constraints.node_affinity.required = {NodeTerm{.on_name = {{"metadata.name", Operator::in, {vacancy.target}}}}};
  }
  return spec;
}

bool is_same_template(PodSpec wanted, PodSpec had) {
  const bool has_same_classes =
      wanted.priority_class == had.priority_class && wanted.runtime_class == had.runtime_class;
  const auto tolerations = had.constraints.tolerations.size();
  default_requests(wanted);
  default_requests(had);
  wanted.priority = had.priority;
  return has_same_classes && wanted.constraints.tolerations.size() == tolerations &&
         could_be_made_from(wanted, PodCompactor{}(std::move(had)));
}

bool could_be_made_from(const PodSpec& wanted, const Pod& pod) {
  const auto made = PodCompactor{}(wanted);
  const auto terms = [](const Pod& each) {
    const auto& asks = *each.constraints;
    const auto& says = *each.membership;
    return std::tie(each.demand, each.priority, each.scheduler_name, asks.images, asks.node_selector,
                    asks.node_affinity, asks.host_ports, asks.pod_affinity, asks.pod_anti_affinity, asks.spread,
                    asks.claims, says.queue, says.protection, says.limits, says.declared->min);
  };
  const auto is_tolerated = [&](const Toleration& each) {
    return std::ranges::count(pod.constraints->tolerations, each) > 0;
  };
  const auto is_on_pod = [&](const Labels::Entry& label) {
    return label.first.ends_with("-hash") || label.first.ends_with("-key") ||
           pod.labels->get(label.first) == label.second;
  };
  const auto is_same_claim = [](const PodClaim& a, const PodClaim& b) {
    return a.name == b.name && a.claim_template == b.claim_template &&
           (!a.claim_template.empty() || a.claim == b.claim);
  };
  return terms(made) == terms(pod) && made.devices->fraction == pod.devices->fraction &&
         std::ranges::equal(made.devices->claims, pod.devices->claims, is_same_claim) &&
         std::ranges::all_of(made.constraints->tolerations, is_tolerated) &&
         std::ranges::all_of(*made.labels, is_on_pod);
}

}  // namespace troupe
