#include "adapters/codec/decode_pod.hpp"

#include "adapters/codec/decode_claim.hpp"
#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/dialects/dialect_codec.hpp"
#include "adapters/codec/topology_marks.hpp"
#include "adapters/codec/unsupported_marks.hpp"
#include "core/model/queues.hpp"

namespace troupe {
namespace {

ResourceRequirements decode_requirements_of(const Field& resources) {
  return {resources["requests"].resources(), resources["limits"].resources()};
}

ContainerPort decode_port(const Field& port) {
  constexpr int max_port = 65535;
  const auto protocol = port["protocol"].choice<Protocol>(
      {{"", Protocol::tcp}, {"TCP", Protocol::tcp}, {"UDP", Protocol::udp}, {"SCTP", Protocol::sctp}});
  return {port["containerPort"].int32(0, 0, max_port),
          {port["hostPort"].int32(0, 0, max_port), protocol, port["hostIP"].text()}};
}

Container decode_container(const Field& container) {
  return {.name = container["name"].text(),
          .image = container["image"].text(),
          .resources = decode_requirements_of(container["resources"]),
          .ports = container["ports"].collect(decode_port),
          .sidecar = container["restartPolicy"].view() == "Always"};
}

/// From the status of a container or of the pod.
Grant decode_grant(const Field& status) {
  return {status["resources"]["requests"].resources(), status["allocatedResources"].resources()};
}

void decode_grants(const Field& statuses, std::vector<Container>& containers) {
  statuses.for_each([&](const Field& status) {
    const auto container = std::ranges::find(containers, status["name"].view(), &Container::name);
    if (container != containers.end() && status["resources"]) container->granted = decode_grant(status);
  });
}

std::optional<Grant> decode_pod_grant(const Field& status) {
  return status["resources"] ? std::optional{decode_grant(status)} : std::nullopt;
}

/// As the kubelet names them in `status.declaredFeatures`.
std::vector<std::string> features_needed_by(const Field& spec) {
  std::set<std::string> features;
  if (spec["hostNetwork"].flag() && !spec["hostUsers"].flag(true)) features.emplace("UserNamespacesHostNetworkSupport");
  for (const auto* list : {"containers", "initContainers"}) {
    spec[list].for_each([&](const Field& container) {
      container["restartPolicyRules"].for_each([&](const Field& rule) {
        if (rule["action"].view() == "RestartAllContainers") features.emplace("RestartAllContainersOnContainerExits");
      });
      container["volumeMounts"].for_each([&](const Field& mount) {
        mount["bindMountOptions"].for_each([&](const Field&) { features.emplace("VolumeBindMountOptions"); });
      });
    });
  }
  return {features.begin(), features.end()};
}

PodPhase phase_named(std::string_view name) {
  if (name == "Running") return PodPhase::running;
  if (name == "Succeeded") return PodPhase::succeeded;
  return name == "Failed" ? PodPhase::failed : PodPhase::pending;
}

void decode_conditions(const Field& conditions, bool has_started, PodSpec& into) {
  conditions.for_each([&](const Field& condition) {
    const auto type = condition["type"].view();
    if (type == "PodResizePending") into.resize_infeasible = condition["reason"].view() == "Infeasible";
    if (type == "DisruptionTarget") {
      into.pod.preempted =
          condition["status"].view() == "True" && condition["reason"].view() == "PreemptionByScheduler";
      const auto message = condition["message"].view();
      into.pod.goes_with_gang =
          into.pod.preempted && (message.ends_with(whole_gang_note) || message.ends_with(whole_part_note));
    }
    if (type != "PodScheduled") return;
    if (condition["status"].view() == "False") {
      into.unscheduled = {condition["reason"].text(), condition["message"].text()};
    } else if (!has_started) {
      into.pod.bound = condition["lastTransitionTime"].time().value_or(WallTime::max());
    }
  });
}

WallTime decode_end(const Field& status) {
  std::optional<WallTime> last;
  for (const auto* list : {"initContainerStatuses", "containerStatuses"}) {
    status[list].for_each(
        [&](const Field& each) { last = std::max(last, each["state"]["terminated"]["finishedAt"].time()); });
  }
  return last.value_or(WallTime::max());
}

}  // namespace

Owner decode_owner(const Field& metadata) {
  Owner owner;
  metadata["ownerReferences"].for_each([&](const Field& reference) {
    if (reference["controller"].flag()) owner = {reference["kind"].text(), reference["name"].text()};
  });
  return owner;
}

void decode_pod(const Field& object, PodSpec& into) {
  const auto metadata = object["metadata"];
  const auto spec = object["spec"];
  const auto status = object["status"];
  auto& pod = into.pod;
  pod.uid = metadata["uid"].view();
  pod.ns = metadata["namespace"].view();
  pod.name = metadata["name"].view();
  pod.node = spec["nodeName"].view();
  pod.terminating = metadata["deletionTimestamp"].time().has_value();
  pod.finished = status["phase"].view() == "Succeeded" || status["phase"].view() == "Failed";
  spec["schedulingGates"].for_each([&](const Field& gate) {
    const bool is_ours = gate["name"].view() == annotation::queue_gate &&
                         metadata["annotations"][annotation::queue_gate].view() == "true";
    (is_ours ? pod.has_queue_gate : pod.gated) = true;
  });
  into.scheduler_name = spec["schedulerName"].view();
  if (into.scheduler_name.empty()) into.scheduler_name = "default-scheduler";
  if (const auto priority = spec["priority"]) into.priority = priority.int32();
  decode_conditions(status["conditions"], static_cast<bool>(status["startTime"]), into);

  into.containers = spec["containers"].collect(decode_container);
  into.init_containers = spec["initContainers"].collect(decode_container);
  into.pod_resources = decode_requirements_of(spec["resources"]);
  into.overhead = spec["overhead"].resources();
  decode_grants(status["containerStatuses"], into.containers);
  decode_grants(status["initContainerStatuses"], into.init_containers);
  into.granted = decode_pod_grant(status);
  into.owner = decode_owner(metadata);
  std::optional<Hold> unreadable_mark;
  into.membership = decode_membership(object, into.owner, unreadable_mark);
  if (into.membership.names_a_group() || pod.finished) pod.phase = phase_named(status["phase"].view());

  pod.created = metadata["creationTimestamp"].time().value_or(WallTime{});
  into.labels = metadata["labels"].labels();
  if (into.membership.names_a_group() || into.membership.topology) decode_rank(metadata, pod);
  pod.generation = static_cast<std::int32_t>(std::clamp<std::int64_t>(metadata["generation"].integer(), 0, INT32_MAX));
  pod.wants_results = metadata["annotations"]["troupe/explain"].view() == "true";
  pod.started = status["startTime"].time().value_or(WallTime::max());
  if (pod.finished) pod.ended = decode_end(status);
  pod.backfilled = metadata["annotations"][annotation::backfilled].view() == "true";
  pod.gone_by = metadata["deletionTimestamp"].time().value_or(WallTime::max());
  if (pod.terminating)
    pod.lingers_from = pod.gone_by + std::chrono::seconds{std::clamp<std::int64_t>(
                                         metadata["deletionGracePeriodSeconds"].integer(), 0, INT32_MAX)};
  pod.grace_seconds = static_cast<std::int32_t>(
      std::clamp<std::int64_t>(spec["terminationGracePeriodSeconds"].integer(30), 0, INT32_MAX));
  if (const auto nominated = status["nominatedNodeName"].text(); !nominated.empty()) pod.nominated_node = nominated;
  into.host_network = spec["hostNetwork"].flag();
  into.priority_class = spec["priorityClassName"].view();
  into.preemption_policy = spec["preemptionPolicy"].view();
  into.runtime_class = spec["runtimeClassName"].view();
  into.run_time = metadata["annotations"]["troupe/run-time"].view();
  into.constraints = decode_constraints(spec);
  into.constraints.node_features = features_needed_by(spec);
  into.devices = decode_pod_devices(object, unreadable_mark);
  into.constraints.hold = unreadable_mark ? unreadable_mark : hold_by_marks(object, into);
}

}  // namespace troupe
