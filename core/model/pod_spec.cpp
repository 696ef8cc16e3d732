#include "core/model/pod_spec.hpp"

namespace troupe {
namespace {

void add_to(ResourceList& sum, const ResourceList& more) {
  for (const auto& [name, quantity] : more) sum[name] += quantity;
}

void raise_to(ResourceList& most, const ResourceList& other) {
  for (const auto& [name, quantity] : other) {
    auto& held = most[name];
    held = std::max(held, quantity);
  }
}

/// Which of the figures of a resize to take the largest of.
struct Figures {
  bool requested = true;
  bool actual = true;
  bool allocated = true;
};

ResourceList largest_of(const ResourceList& requested, const std::optional<Grant>& granted, const PodSpec& spec,
                        Figures figures = {}) {
  if (!granted) return requested;
  auto most = figures.requested && !spec.resize_infeasible ? requested : ResourceList{};
  if (figures.actual) raise_to(most, granted->actual);
  if (figures.allocated) raise_to(most, granted->allocated);
  return most;
}

ResourceList sum_containers(const PodSpec& spec, const ResourceList& padding, Figures figures = {}) {
  const auto requests_of = [&](const Container& container) {
    auto requests = largest_of(container.resources.requests, container.granted, spec, figures);
    requests.fill_from(padding);
    return requests;
  };
  ResourceList running;
  ResourceList init_peak;
  for (const auto& container : spec.init_containers) {
    auto requests = requests_of(container);
    add_to(requests, running);
    raise_to(init_peak, requests);
    if (container.sidecar) running = std::move(requests);
  }
  for (const auto& container : spec.containers) add_to(running, requests_of(container));
  raise_to(running, init_peak);
  return running;
}

ResourceList pod_requests(const PodSpec& spec, const ResourceList& padding, std::int32_t version) {
  const bool is_by_sums =
      version >= largest_of_sums_from &&
      std::ranges::any_of(spec.containers, [](const Container& each) { return each.granted.has_value(); });
  auto requests = sum_containers(spec, padding, {true, !is_by_sums, !is_by_sums});
  if (is_by_sums) {
    raise_to(requests, sum_containers(spec, padding, {false, true, false}));
    raise_to(requests, sum_containers(spec, padding, {false, false, true}));
  }
  if (!spec.pod_resources.requests.empty()) {
    for (const auto& [name, quantity] : largest_of(spec.pod_resources.requests, spec.granted, spec)) {
      if (may_be_pod_level(name)) requests[name] = quantity;
    }
  }
  add_to(requests, spec.overhead);
  return requests;
}

std::string with_tag(std::string image) {
  const auto last = image.find_last_of(":/");
  if (last == std::string::npos || image[last] == '/') image += ":latest";
  return image;
}

std::vector<ContainerRequest> extended_requests_of(const PodSpec& spec) {
  std::vector<ContainerRequest> all;
  std::size_t index = 0;
  for (const auto* containers : {&spec.init_containers, &spec.containers}) {
    for (const auto& container : *containers) {
      std::size_t position = 0;
      for (const auto& [name, quantity] : container.resources.requests) {
        if ((is_extended_resource(name) || name.starts_with(resource::of_device_class)) && quantity.units() > 0)
          all.push_back({container.name, name, cat("container-", index, "-request-", position), quantity.units()});
        ++position;
      }
      ++index;
    }
  }
  return all;
}

void collect_from(std::vector<Container>& containers, bool init, Constraints& constraints) {
  for (auto& container : containers) {
    constraints.images.push_back(with_tag(std::move(container.image)));
    if (init && !container.sidecar) continue;
    for (auto& port : container.ports) {
      if (port.host.address == "0.0.0.0") port.host.address.clear();
      if (port.host.port > 0) constraints.host_ports.push_back(std::move(port.host));
    }
  }
}

}  // namespace

ResourceList container_requests(const PodSpec& spec) { return sum_containers(spec, {}); }

Demand demand_of(const PodSpec& spec, std::int32_t kubernetes_version) {
  const auto plain = pod_requests(spec, {}, kubernetes_version);
  const bool pod_level =
      std::ranges::any_of(spec.pod_resources.requests, may_be_pod_level, &ResourceList::Entry::first);
  ResourceList padding;
  if (!pod_level || !plain.contains(resource::cpu)) padding[resource::cpu] = Quantity::from_millis(100);
  if (!pod_level || !plain.contains(resource::memory)) padding[resource::memory] = Quantity::from_units(200 << 20);
  const auto padded = to_amounts(pod_requests(spec, padding, kubernetes_version));

  Demand demand{.padded_cpu = padded.get(resource::cpu),
                .padded_memory = padded.get(resource::memory),
                .overhead = to_amounts(spec.overhead)};
  for (const auto& [name, amount] : to_amounts(plain)) {
    if (amount > 0 && name != resource::pods) demand.requests[name] = amount;
  }
  return demand;
}

Pod PodCompactor::operator()(PodSpec spec) {
  auto pod = std::move(spec.pod);
  pod.demand = demands_(demand_of(spec, kubernetes_version));
  spec.devices.extended = extended_requests_of(spec);
  if (!spec.devices.empty()) pod.devices = devices_(std::move(spec.devices));
  for (auto& image : spec.constraints.volume_images) image = with_tag(std::move(image));
  collect_from(spec.init_containers, true, spec.constraints);
  collect_from(spec.containers, false, spec.constraints);
  pod.constraints = constraints_(std::move(spec.constraints));
  pod.labels = labels_(std::move(spec.labels));
  pod.owner = owners_(std::move(spec.owner));
  pod.scheduler_name = scheduler_names_(std::move(spec.scheduler_name));
  pod.unscheduled = conditions_(std::move(spec.unscheduled));
  pod.priority = spec.priority.value_or(0);
  spec.membership.critical = pod.ns == "kube-system" || spec.priority_class == "system-node-critical" ||
                             spec.priority_class == "system-cluster-critical";
  constexpr std::array keepers{"ReplicaSet", "StatefulSet", "DaemonSet", "ReplicationController", "Node"};
  spec.membership.runs_for_ever = std::ranges::count(keepers, pod.owner->kind) > 0;
  pod.membership = memberships_(std::move(spec.membership));
  pod.never_preempts = spec.preemption_policy == "Never";
  return pod;
}

}  // namespace troupe
