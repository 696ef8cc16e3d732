#include "core/admission/admit_resources.hpp"

#include "core/model/errors.hpp"

namespace troupe {
namespace {

/// Prefixes the field path of any error with the container's.
template <class Visit>
void for_each_container(PodSpec& spec, Visit visit) {
  for (auto* list : {&spec.init_containers, &spec.containers}) {
    for (std::size_t i = 0; i < list->size(); ++i) {
      try {
        visit((*list)[i].resources);
      } catch (const FieldError& error) {
        const auto* field = list == &spec.containers ? "containers" : "initContainers";
        throw FieldError{FieldPath{} / "spec" / field / i / "resources" / error.path(), error.problem()};
      }
    }
  }
}

template <class... Pieces>
[[noreturn]] void refuse(std::string_view list, std::string_view name, const Pieces&... problem) {
  throw FieldError{FieldPath{} / list / name, cat(problem...)};
}

void default_pod_level(PodSpec& spec) {
  auto& [requests, limits] = spec.pod_resources;
  if (limits.empty()) return;
  for (const auto& [name, total] : container_requests(spec)) {
    if ((name == resource::cpu || name == resource::memory) && !requests.contains(name)) requests[name] = total;
  }
  requests.fill_from(limits);
}

void apply_defaults(const ContainerLimits& range, ResourceRequirements& resources) {
  for (const auto* source : {&range.default_limits, &range.max}) resources.limits.fill_from(*source);
  for (const auto* source : {&range.default_requests, &range.default_limits, &range.max, &range.min}) {
    resources.requests.fill_from(*source);
  }
}

void check_range(const ContainerLimits& range, const ResourceRequirements& resources) {
  for (const auto& [field, list] : {std::pair{"requests", &resources.requests}, {"limits", &resources.limits}}) {
    for (const auto& [name, amount] : *list) {
      if (const auto* most = range.max.find(name); most && amount > *most) {
        refuse(field, name, amount.text(), " is above the maximum of ", most->text(), " in the namespace's LimitRange");
      }
      if (const auto* least = range.min.find(name); least && amount < *least) {
        refuse(field, name, amount.text(), " is below the minimum of ", least->text(),
               " in the namespace's LimitRange");
      }
    }
  }
}

void check_name(std::string_view list, std::string_view name) {
  if (name.find('/') != std::string_view::npos || is_huge_pages(name)) return;
  for (const auto known : {resource::cpu, resource::memory, resource::storage}) {
    if (name == known) return;
    if (is_near_miss(name, known)) refuse(list, name, "unknown resource; did you mean \"", known, "\"?");
  }
  refuse(list, name, "unknown resource; use cpu, memory, ephemeral-storage, hugepages-SIZE or DOMAIN/NAME");
}

void check_requirements(const ResourceRequirements& resources) {
  for (const auto& [name, limit] : resources.limits) {
    check_name("limits", name);
    if (is_extended_resource(name) && !limit.is_whole()) refuse("limits", name, "must be a whole number");
  }
  for (const auto& [name, request] : resources.requests) {
    check_name("requests", name);
    const auto* limit = resources.limits.find(name);
    if (limit && request > *limit) refuse("requests", name, request.text(), " is above the limit of ", limit->text());
    if ((is_extended_resource(name) || is_huge_pages(name)) && (!limit || request != *limit)) {
      refuse("requests", name, "needs a limit of the same amount, because the resource cannot be overcommitted");
    }
  }
}

void check_pod_level(const PodSpec& spec) {
  if (spec.pod_resources.requests.empty()) return;
  try {
    check_requirements(spec.pod_resources);
    const auto totals = container_requests(spec);
    for (const auto& [name, request] : spec.pod_resources.requests) {
      if (!may_be_pod_level(name))
        refuse("requests", name, "only cpu, memory and hugepages can be set for a whole pod");
      if (request < totals.get(name)) {
        refuse("requests", name, request.text(), " is below the ", totals.get(name).text(),
               " that the containers request");
      }
    }
  } catch (const FieldError& error) {
    throw FieldError{FieldPath{} / "spec" / "resources" / error.path(), error.problem()};
  }
}

}  // namespace

void admit_resources(PodSpec& spec, std::span<const ContainerLimits> ranges) {
  for_each_container(spec, [](ResourceRequirements& resources) { resources.requests.fill_from(resources.limits); });
  default_pod_level(spec);
  for_each_container(spec, [&](ResourceRequirements& resources) {
    for (const auto& range : ranges) apply_defaults(range, resources);
    check_requirements(resources);
    for (const auto& range : ranges) check_range(range, resources);
  });
  check_pod_level(spec);
}

void default_requests(PodSpec& spec) {
  for (auto* containers : {&spec.init_containers, &spec.containers}) {
    for (auto& container : *containers) container.resources.requests.fill_from(container.resources.limits);
  }
}

}  // namespace troupe
