#pragma once

#include "adapters/codec/field.hpp"
#include "core/model/object.hpp"
#include "core/model/pod_spec.hpp"

namespace troupe {

struct ObjectName {
  std::string_view ns;
  std::string_view name;

  /// Throws FieldError.
  static ObjectName of(const Field& object) {
    return {object["metadata"]["namespace"].view(), object["metadata"]["name"].view()};
  }
};

// One for each watched kind. Each leaves the name, namespace, UID and version to its caller, and throws FieldError.
#define TROUPE_KIND(kind, Type, ...) Type decode_##kind(const Field& object);
#define TROUPE_DIALECT(...)
#include "core/model/kinds.inc"

/// Turns JSON into the compact objects that scheduling reads. Equal parts of all its results are shared.
class Decoder {
 public:
  /// The name is given apart, because a manifest may leave it to defaults. Throws FieldError.
  Object decode(Kind kind, const Field& object, ObjectName name);

  /// A placeholder for an object that `decode` rejected, so that others are unaffected. A pod keeps its resources or is
  /// held, a node takes no pods, and no node reaches a volume. Throws FieldError if not even the name can be read.
  Object salvage(Kind kind, const Field& object, const FieldError& error);

  void set_kubernetes_version(std::int32_t minor) { compactor_.kubernetes_version = minor; }
  Shared<Pod> compact(PodSpec spec) { return compactor_(std::move(spec)); }

 private:
  Shared<Node> decode_node(const Field& object, ObjectName name);
  template <class T>
  T with_shared_parts(T value);

  PodCompactor compactor_;
  Interner<Image> images_;
  Interner<std::vector<std::string>> features_;
  Interner<ClaimSpec> claim_specs_;
  Interner<DeviceDescription> descriptions_;
  Interner<FlatMap<DeviceCapacity>> capacities_;
};

}  // namespace troupe
