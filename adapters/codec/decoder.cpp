#include "adapters/codec/decoder.hpp"

#include <array>

#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/decode_pod.hpp"
#include "adapters/codec/decode_storage.hpp"
#include "adapters/codec/queue_codec.hpp"
#include "adapters/codec/quota_codec.hpp"

namespace troupe {
namespace {

constexpr std::string_view storage_api = "storage.k8s.io/v1";
constexpr std::string_view volcano_api = "scheduling.volcano.sh/v1beta1";

constexpr std::array<KindInfo, kind_count> kinds{{
    {Kind::node, "Node", "v1", "nodes", false},
    {Kind::pod, "Pod", "v1", "pods", true},
    {Kind::name_space, "Namespace", "v1", "namespaces", false, "pods that require a namespaceSelector stay pending"},
    {Kind::service, "Service", "v1", "services", true, "pods are not spread by their Services"},
    {Kind::replica_set, "ReplicaSet", "apps/v1", "replicasets", true, "pods are not spread by their ReplicaSets"},
    {Kind::stateful_set, "StatefulSet", "apps/v1", "statefulsets", true, "pods are not spread by their StatefulSets"},
    {Kind::replication_controller, "ReplicationController", "v1", "replicationcontrollers", true,
     "pods are not spread by their ReplicationControllers"},
    {Kind::disruption_budget, "PodDisruptionBudget", "policy/v1", "poddisruptionbudgets", true,
     "preemption does not weigh budgets"},
    {Kind::volume, "PersistentVolume", "v1", "persistentvolumes", false, "pods with claims stay pending"},
    {Kind::claim, "PersistentVolumeClaim", "v1", "persistentvolumeclaims", true, "pods with claims stay pending"},
    {Kind::storage_class, "StorageClass", storage_api, "storageclasses", false,
     "pods with unbound claims stay pending"},
    {Kind::csi_node, "CSINode", storage_api, "csinodes", false, "nodes' volume limits are not checked"},
    {Kind::csi_driver, "CSIDriver", storage_api, "csidrivers", false, "storage capacity is not checked"},
    {Kind::storage_capacity, "CSIStorageCapacity", storage_api, "csistoragecapacities", true,
     "storage capacity is not checked"},
    {Kind::volume_attachment, "VolumeAttachment", storage_api, "volumeattachments", false,
     "volume limits count only pods' volumes"},
    {Kind::priority_class, "PriorityClass", "scheduling.k8s.io/v1", "priorityclasses", false,
     "a gang has its highest member's priority"},
    {Kind::queue, "Queue", volcano_api, "queues", false, "pods that name a queue or a pod group stay pending"},
    {Kind::pod_group, "PodGroup", volcano_api, "podgroups", true, "pods that name a queue or a pod group stay pending"},
    {Kind::co_group, "PodGroup", "scheduling.x-k8s.io/v1alpha1", "podgroups", true,
     "pods that name a pod group stay pending"},
    {Kind::command, "Command", "bus.volcano.sh/v1alpha1", "commands", true, "Commands are not carried out"},
    {Kind::quota, "ElasticQuota", "scheduling.sigs.k8s.io/v1alpha1", "elasticquotas", true,
     "pods that name a quota stay pending, and no other is limited"},
    {Kind::quota_profile, "ElasticQuotaProfile", "quota.koordinator.sh/v1alpha1", "elasticquotaprofiles", true,
     "profiles' quotas are not kept, and their pods may go to any node"},
}};

template <class T>
Object named(T value, ObjectName name) {
  value.name = name.name;
  if constexpr (requires { value.ns; }) value.ns = name.ns;
  return Shared<T>{std::move(value)};
}

template <class T>
Object versioned(T value, const Field& object, ObjectName name) {
  value.uid = object["metadata"]["uid"].view();
  value.version = parse_integer(object["metadata"]["resourceVersion"].view()).value_or(0);
  return named(std::move(value), name);
}

template <std::size_t index = 0>
Object blank_of(Kind kind, ObjectName name) {
  if constexpr (index + 1 < kind_count) {
    if (static_cast<std::size_t>(kind) != index) return blank_of<index + 1>(kind, name);
  }
  return named(*std::variant_alternative_t<index, Object>{}, name);
}

Namespace decode_namespace(const Field& object, ObjectName name) {
  Namespace decoded{.labels = object["metadata"]["labels"].labels(),
                    .queue = object["metadata"]["annotations"][annotation::queue_name].text()};
  decoded.labels[namespace_name_label] = name.name;
  return decoded;
}

DisruptionBudget decode_budget(const Field& object) {
  DisruptionBudget budget{.selector = decode_selector(object["spec"]["selector"]).value_or(Selector{}),
                          .allowed = object["status"]["disruptionsAllowed"].int32()};
  object["status"]["disruptedPods"].for_each_member(
      [&](std::string_view pod, const Field&) { budget.disrupted.emplace_back(pod); });
  return budget;
}

}  // namespace

std::span<const KindInfo> all_kinds() { return kinds; }

const KindInfo& info_of(Kind kind) { return kinds.at(static_cast<std::size_t>(kind)); }

Object Decoder::decode(Kind kind, const Field& object, ObjectName name) {
  const auto selector = [&] { return decode_selector(object["spec"]["selector"]).value_or(Selector{}); };
  const auto label_set = [&] { return Selector::of(object["spec"]["selector"].labels()); };
  switch (kind) {
    case Kind::pod:
      break;
    case Kind::node:
      return decode_node(object, name);
    case Kind::name_space:
      return named(decode_namespace(object, name), name);
    case Kind::service:
      return named(Service{.selector = label_set()}, name);
    case Kind::replica_set:
      return named(ReplicaSet{.selector = selector()}, name);
    case Kind::stateful_set:
      return named(StatefulSet{.selector = selector()}, name);
    case Kind::replication_controller:
      return named(ReplicationController{.selector = label_set()}, name);
    case Kind::disruption_budget:
      return named(decode_budget(object), name);
    case Kind::volume:
      return named(decode_volume(object), name);
    case Kind::claim:
      return named(decode_claim(object), name);
    case Kind::storage_class:
      return named(decode_storage_class(object), name);
    case Kind::csi_node:
      return named(decode_csi_node(object), name);
    case Kind::csi_driver:
      return named(decode_csi_driver(object), name);
    case Kind::storage_capacity:
      return named(decode_storage_capacity(object), name);
    case Kind::volume_attachment:
      return named(decode_volume_attachment(object), name);
    case Kind::priority_class:
      return named(PriorityLevel{.value = object["value"].int32(), .is_default = object["globalDefault"].flag()}, name);
    case Kind::queue:
      return versioned(decode_queue(object), object, name);
    case Kind::pod_group:
      return versioned(PodGroup{.group = decode_group(object)}, object, name);
    case Kind::co_group:
      return versioned(CoGroup{.group = decode_group(object)}, object, name);
    case Kind::command:
      return versioned(decode_command(object), object, name);
    case Kind::quota:
      return versioned(decode_quota(object), object, name);
    case Kind::quota_profile:
      return versioned(decode_quota_profile(object), object, name);
  }
  PodSpec spec;
  decode_pod(object, spec);
  return compact(std::move(spec));
}

Object Decoder::salvage(Kind kind, const Field& object, const FieldError& error) {
  auto name = object["metadata"]["name"].required_text();
  if (kind == Kind::node) return Shared<Node>{{.name = std::move(name), .unschedulable = true}};
  if (kind == Kind::volume) return Shared<Volume>{{.name = std::move(name), .node_affinity = std::vector<NodeTerm>{}}};
  const Group unreadable{.spec = {.unreadable = true}};
  if (kind == Kind::queue) return versioned(Queue{.spec = {.unreadable = true}}, object, ObjectName::of(object));
  if (kind == Kind::pod_group) return versioned(PodGroup{.group = unreadable}, object, ObjectName::of(object));
  if (kind == Kind::co_group) return versioned(CoGroup{.group = unreadable}, object, ObjectName::of(object));
  if (kind == Kind::quota) return versioned(Quota{.spec = {.unreadable = true}}, object, ObjectName::of(object));
  if (kind != Kind::pod) return blank_of(kind, ObjectName::of(object));
  PodSpec spec;
  try {
    decode_pod(object, spec);
  } catch (const FieldError&) {
    spec.constraints.obstacle = cat("troupe cannot read this pod: ", error.what());
  }
  return compact(std::move(spec));
}

Shared<Node> Decoder::decode_node(const Field& object, ObjectName name) {
  const auto status = object["status"];
  const auto capacity = status["capacity"].resources();
  Node node{.name = std::string{name.name},
            .labels = object["metadata"]["labels"].labels(),
            .taints = object["spec"]["taints"].collect(decode_taint),
            .unschedulable = object["spec"]["unschedulable"].flag(),
            .allocatable = to_amounts(status["allocatable"] ? status["allocatable"].resources() : capacity)};
  // A node that was written by hand has no conditions.
  node.ready = !status["conditions"];
  status["conditions"].for_each([&](const Field& condition) {
    node.ready |= condition["type"].view() == "Ready" && condition["status"].view() == "True";
  });
  status["images"].for_each([&](const Field& image) {
    const auto bytes = std::max<std::int64_t>(0, image["sizeBytes"].integer());
    image["names"].for_each([&](const Field& alias) { node.images.push_back(images_({alias.text(), bytes})); });
  });
  const auto name_of = [](const Shared<Image>& image) -> const std::string& { return image->name; };
  std::ranges::stable_sort(node.images, {}, name_of);
  node.images.erase(std::ranges::unique(node.images, {}, name_of).begin(), node.images.end());
  return node;
}

}  // namespace troupe
