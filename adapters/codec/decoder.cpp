#include "adapters/codec/decoder.hpp"

#include <array>

#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/decode_pod.hpp"
#include "adapters/codec/decode_storage.hpp"
#include "adapters/codec/queue_codec.hpp"
#include "adapters/codec/quota_codec.hpp"

namespace troupe {
namespace {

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
      return named(ReplicaSet{.selector = selector(), .is_gang = asks_for_gang(object["metadata"])}, name);
    case Kind::stateful_set:
      return named(StatefulSet{.selector = selector(), .is_gang = asks_for_gang(object["metadata"])}, name);
    case Kind::replication_controller:
      return named(ReplicationController{.selector = label_set(), .is_gang = asks_for_gang(object["metadata"])}, name);
    case Kind::job:
      return named(BatchJob{.is_gang = asks_for_gang(object["metadata"])}, name);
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
    spec.constraints.hold = Hold{.message = cat("troupe cannot read this pod: ", error.what())};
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
