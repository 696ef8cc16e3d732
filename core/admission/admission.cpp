#include "core/admission/admission.hpp"

#include "core/admission/admit_resources.hpp"
#include "core/model/errors.hpp"

namespace troupe {
namespace {

template <class... Pieces>
[[noreturn]] void refuse_field(std::string_view field, const Pieces&... problem) {
  throw FieldError{FieldPath{} / "spec" / field, cat(problem...)};
}

void default_host_ports(PodSpec& spec) {
  if (!spec.host_network) return;
  for (auto* containers : {&spec.init_containers, &spec.containers}) {
    for (auto& container : *containers) {
      for (auto& port : container.ports) {
        if (port.host.port == 0) port.host.port = port.container_port;
      }
    }
  }
}

PriorityClass priority_class_of(const PodSpec& spec, const AdmissionRules& rules) {
  if (!spec.priority_class.empty()) {
    const auto named = rules.priority_classes.find(spec.priority_class);
    if (named == rules.priority_classes.end()) {
      refuse_field("priorityClassName", "the input has no PriorityClass ", in_quotes(spec.priority_class));
    }
    return named->second;
  }
  PriorityClass lowest_default;
  for (const auto& [name, each] : rules.priority_classes) {
    if (each.global_default && (!lowest_default.global_default || each.value < lowest_default.value))
      lowest_default = each;
  }
  return lowest_default;
}

void resolve_priority(PodSpec& spec, const AdmissionRules& rules) {
  const auto resolved = priority_class_of(spec, rules);
  if (spec.priority.value_or(resolved.value) != resolved.value) {
    refuse_field("priority", "differs from the ", resolved.value,
                 " that its PriorityClass gives; set priorityClassName instead");
  }
  if (!spec.preemption_policy.empty() && spec.preemption_policy != resolved.preemption_policy) {
    refuse_field("preemptionPolicy", "differs from the ", resolved.preemption_policy, " that its PriorityClass gives");
  }
  spec.priority = resolved.value;
  spec.preemption_policy = resolved.preemption_policy;
}

void apply_runtime_class(PodSpec& spec, const AdmissionRules& rules) {
  if (spec.runtime_class.empty()) {
    if (!spec.overhead.empty()) refuse_field("overhead", "comes from a RuntimeClass; set runtimeClassName instead");
    return;
  }
  const auto found = rules.runtime_classes.find(spec.runtime_class);
  if (found == rules.runtime_classes.end()) {
    refuse_field("runtimeClassName", "the input has no RuntimeClass ", in_quotes(spec.runtime_class));
  }
  const auto& runtime = found->second;
  if (!spec.overhead.empty() && spec.overhead != runtime.overhead)
    refuse_field("overhead", "differs from that of its RuntimeClass");
  spec.overhead = runtime.overhead;
  auto& constraints = spec.constraints;
  constraints.node_selector.fill_from(runtime.node_selector);
  for (const auto& [key, value] : runtime.node_selector) {
    if (constraints.node_selector.get(key) != value)
      refuse_field("nodeSelector", "clashes with its RuntimeClass on ", in_quotes(key));
  }
  for (const auto& toleration : runtime.tolerations) {
    if (std::ranges::count(constraints.tolerations, toleration) == 0) constraints.tolerations.push_back(toleration);
  }
}

void merge_all_label_keys(PodSpec& spec) {
  auto& constraints = spec.constraints;
  for (auto* affinity : {&constraints.pod_affinity, &constraints.pod_anti_affinity}) {
    for (auto* terms : {&affinity->required, &affinity->preferred}) {
      for (auto& term : *terms) {
        if (!term.selector) continue;
        term.selector->narrow(term.match_label_keys, Operator::in, spec.labels);
        term.selector->narrow(term.mismatch_label_keys, Operator::not_in, spec.labels);
      }
    }
  }
  for (auto& spread : constraints.spread) {
    if (spread.selector) spread.selector->narrow(spread.match_label_keys, Operator::in, spec.labels);
  }
}

}  // namespace

void add_default_tolerations(std::vector<Toleration>& tolerations) {
  for (const auto* key : {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}) {
    const bool covered = std::ranges::any_of(tolerations, [&](const Toleration& each) {
      return (each.key.empty() || each.key == key) &&
             (each.effect == TaintEffect::any || each.effect == TaintEffect::no_execute);
    });
    if (!covered) tolerations.push_back({.key = key, .any_value = true, .effect = TaintEffect::no_execute});
  }
}

void admit(PodSpec& spec, const AdmissionRules& rules) {
  if (spec.containers.empty()) refuse_field("containers", "a pod needs at least one container");
  if (spec.pod.gated && !spec.pod.node.empty())
    refuse_field("nodeName", "cannot be set while there are schedulingGates");
  default_host_ports(spec);
  const auto ranges = rules.limits.find(spec.pod.ns);
  admit_resources(spec, ranges == rules.limits.end() ? std::span<const ContainerLimits>{} : ranges->second);
  resolve_priority(spec, rules);
  add_default_tolerations(spec.constraints.tolerations);
  apply_runtime_class(spec, rules);
  merge_all_label_keys(spec);
}

}  // namespace troupe
