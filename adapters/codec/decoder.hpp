#pragma once

#include "adapters/codec/field.hpp"
#include "core/model/object.hpp"
#include "core/model/pod_spec.hpp"

namespace troupe {

/// How the API names a Kind.
struct KindInfo {
  Kind kind;
  std::string_view name;
  std::string_view api_version;
  std::string_view plural;
  bool namespaced;
  /// What troupe does without the kind. Empty if it cannot do without.
  std::string_view if_hidden;
};

std::span<const KindInfo> all_kinds();
const KindInfo& info_of(Kind kind);

/// The kinds that are followed only while the CRDs for queues and gangs are installed.
inline constexpr KindSet queue_kinds = bit_of(Kind::priority_class) | bit_of(Kind::queue) | bit_of(Kind::pod_group) |
                                       bit_of(Kind::co_group) | bit_of(Kind::command);
inline constexpr KindSet custom_kinds = queue_kinds | quota_kinds;

struct ObjectName {
  std::string_view ns;
  std::string_view name;

  /// Throws FieldError.
  static ObjectName of(const Field& object) {
    return {object["metadata"]["namespace"].view(), object["metadata"]["name"].view()};
  }
};

/// Turns JSON into the compact objects that scheduling reads. Equal parts of all its results are shared.
class Decoder {
 public:
  /// The name is given apart, because a manifest may leave it to defaults. Throws FieldError.
  Object decode(Kind kind, const Field& object, ObjectName name);

  /// For an object that `decode` refused: a stand-in that harms only itself. A pod keeps its room or stays
  /// pending, a node takes no pods, and no node reaches a volume. Throws FieldError if not even the name can be read.
  Object salvage(Kind kind, const Field& object, const FieldError& error);

  Shared<Pod> compact(PodSpec spec) { return compactor_(std::move(spec)); }

 private:
  Shared<Node> decode_node(const Field& object, ObjectName name);

  PodCompactor compactor_;
  Interner<Image> images_;
};

}  // namespace troupe
