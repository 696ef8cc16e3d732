#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "core/model/node.hpp"
#include "core/model/pod.hpp"
#include "core/model/pod_sets.hpp"
#include "core/model/queues.hpp"
#include "core/model/quota.hpp"
#include "core/model/storage.hpp"

namespace troupe {

/// Any object that the scheduler follows.
using Object =
    std::variant<Shared<Node>, Shared<Pod>, Shared<Namespace>, Shared<Service>, Shared<ReplicaSet>, Shared<StatefulSet>,
                 Shared<ReplicationController>, Shared<DisruptionBudget>, Shared<Volume>, Shared<Claim>,
                 Shared<StorageClass>, Shared<CsiNode>, Shared<CsiDriver>, Shared<StorageCapacity>,
                 Shared<VolumeAttachment>, Shared<PriorityLevel>, Shared<Queue>, Shared<PodGroup>, Shared<CoGroup>,
                 Shared<Command>, Shared<Quota>, Shared<QuotaProfile>, Shared<BatchJob>>;

inline constexpr std::size_t kind_count = std::variant_size_v<Object>;

inline Kind kind_of(const Object& object) { return static_cast<Kind>(object.index()); }

/// Null if the object is of another kind.
template <class T>
const T* as(const Object& object) {
  const auto* held = std::get_if<Shared<T>>(&object);
  return held ? held->get() : nullptr;
}

/// Of a PodGroup of either kind. Null for any other object.
inline const Group* group_in(const Object& object) {
  if (const auto* held = as<PodGroup>(object)) return &held->group;
  const auto* held = as<CoGroup>(object);
  return held ? &held->group : nullptr;
}

/// A PodGroup of either kind with another status.
inline Object with_group_status(const Object& object, GroupStatus status) {
  const auto changed = [&]<class T>(T group) -> Object {
    group.group.status = std::move(status);
    return Shared<T>{std::move(group)};
  };
  return kind_of(object) == Kind::pod_group ? changed(*as<PodGroup>(object)) : changed(*as<CoGroup>(object));
}

/// Who an object is. What its kind does not keep is empty.
struct ObjectIdentity {
  std::string_view ns;
  std::string_view name;
  std::string_view uid;
  std::int64_t version = 0;

  static ObjectIdentity of(const Object& object) {
    return std::visit(
        [](const auto& held) {
          ObjectIdentity identity{.name = held->name};
          if constexpr (requires { held->ns; }) identity.ns = held->ns;
          if constexpr (requires { held->uid; }) identity.uid = held->uid;
          if constexpr (requires { held->version; }) identity.version = held->version;
          return identity;
        },
        object);
  }

  /// Whether it is an earlier state of the same object.
  bool precedes(const ObjectIdentity& other) const { return uid == other.uid && version < other.version; }
};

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
