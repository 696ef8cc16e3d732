#include "adapters/codec/decoder.hpp"

#include <array>

#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/decode_pod.hpp"

namespace troupe {
namespace {

constexpr std::array<KindInfo, kind_count> kinds{{
    {Kind::node, "Node", "v1", "nodes", false},
    {Kind::pod, "Pod", "v1", "pods", true},
}};

}  // namespace

std::span<const KindInfo> all_kinds() { return kinds; }

const KindInfo& info_of(Kind kind) { return kinds.at(static_cast<std::size_t>(kind)); }

Object Decoder::decode(Kind kind, const Field& object, ObjectName name) {
  if (kind == Kind::node) return decode_node(object, name);
  PodSpec spec;
  decode_pod(object, spec);
  return compact(std::move(spec));
}

Object Decoder::salvage(Kind kind, const Field& object, const FieldError& error) {
  auto name = object["metadata"]["name"].required_text();
  if (kind == Kind::node) return Shared<Node>{{.name = std::move(name), .unschedulable = true}};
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
