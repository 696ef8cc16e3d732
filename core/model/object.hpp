#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "core/model/node.hpp"
#include "core/model/pod.hpp"
#include "core/model/pod_sets.hpp"
#include "core/model/storage.hpp"

namespace troupe {

/// Any object that the scheduler follows.
using Object = std::variant<Shared<Node>, Shared<Pod>, Shared<Namespace>, Shared<Service>, Shared<ReplicaSet>,
                            Shared<StatefulSet>, Shared<ReplicationController>, Shared<DisruptionBudget>,
                            Shared<Volume>, Shared<Claim>, Shared<StorageClass>, Shared<CsiNode>, Shared<CsiDriver>,
                            Shared<StorageCapacity>, Shared<VolumeAttachment>>;

inline constexpr std::size_t kind_count = std::variant_size_v<Object>;

inline Kind kind_of(const Object& object) { return static_cast<Kind>(object.index()); }

/// Null if the object is of another kind.
template <class T>
const T* as(const Object& object) {
  const auto* held = std::get_if<Shared<T>>(&object);
  return held ? held->get() : nullptr;
}

/// Unique within a kind: the name, after the namespace and a slash if there is one.
template <class T>
std::string key_of(const Shared<T>& object) {
  if constexpr (requires { object->ns; }) {
    return cat(object->ns, "/", object->name);
  } else {
    return object->name;
  }
}

inline std::string key_of(const Object& object) {
  return std::visit([](const auto& held) { return key_of(held); }, object);
}

/// An object as it now is, or as it last was if it is gone.
struct ObjectChange {
  Object object;
  bool removed = false;
};

}  // namespace troupe
