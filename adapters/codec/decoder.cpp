#include "adapters/codec/decoder.hpp"

#include "adapters/codec/decode_claim.hpp"
#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/decode_devices.hpp"
#include "adapters/codec/decode_pod.hpp"
#include "adapters/codec/dialects/dialect_codec.hpp"

namespace troupe {
namespace {

template <class T>
T with_metadata(T value, Kind kind, const Field& object, ObjectName name) {
  value.name = name.name;
  if constexpr (requires { value.ns; }) value.ns = name.ns;
  if constexpr (requires { value.version; }) {
    value.uid = object["metadata"]["uid"].view();
    value.version = parse_integer(object["metadata"]["resourceVersion"].view()).value_or(0);
  }
  if constexpr (std::is_same_v<T, Namespace>) value.labels[namespace_name_label] = name.name;
  if constexpr (std::is_same_v<T, PodGroup>) value.dialect = codec_of(kind).dialect;
  return value;
}

template <class T>
Shared<T> unreadable(Kind kind, const Field& object, const FieldError& error) {
  T value;
  if constexpr (std::is_same_v<T, DeviceClass>) value = salvage_device_class(error);
  if constexpr (std::is_same_v<T, ResourceSlice>) value = salvage_resource_slice(object);
  if constexpr (std::is_same_v<T, ResourceClaim>) value = salvage_resource_claim(object, error);
  if constexpr (requires { value.spec.unreadable; }) value.spec.unreadable = true;
  if constexpr (std::is_same_v<T, Node>) value.unschedulable = true;
  if constexpr (std::is_same_v<T, Volume>) value.node_affinity.emplace();
  return with_metadata(std::move(value), kind, object, ObjectName::of(object));
}

}  // namespace

template <class T>
T Decoder::with_shared_parts(T value) {
  if constexpr (std::is_same_v<T, ResourceClaim>) value.spec = claim_specs_(*value.spec);
  if constexpr (std::is_same_v<T, ResourceSlice>) {
    for (auto& device : value.devices) {
      device.description = descriptions_(*device.description);
      device.capacity = capacities_(*device.capacity);
    }
  }
  return value;
}

Object Decoder::decode(Kind kind, const Field& object, ObjectName name) {
  switch (kind) {
    case Kind::pod:
      break;
    case Kind::node:
      return decode_node(object, name);
#define TROUPE_KIND(each, ...)                                               \
  case Kind::each:                                                           \
    return Object{std::in_place_index<static_cast<std::size_t>(Kind::each)>, \
                  with_metadata(with_shared_parts(decode_##each(object)), kind, object, name)};
#define TROUPE_DIALECT(each, ...) \
  case Kind::each:                \
    return object_of(with_metadata(each##_codec().decode(object), kind, object, name));
#include "core/model/kinds.inc"
  }
  PodSpec spec;
  decode_pod(object, spec);
  return compact(std::move(spec));
}

Object Decoder::salvage(Kind kind, const Field& object, const FieldError& error) {
  object["metadata"]["name"].required_text();
  if (kind != Kind::pod) {
    auto stand_in = blank_object(kind);
    std::visit([&]<class T>(Shared<T>& held) { held = unreadable<T>(kind, object, error); }, stand_in);
    return stand_in;
  }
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
  if (const auto features = status["declaredFeatures"]) node.features = features_(features.texts());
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
