#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "core/model/devices.hpp"
#include "core/model/network.hpp"
#include "core/model/node.hpp"
#include "core/model/overloaded.hpp"
#include "core/model/pod.hpp"
#include "core/model/pod_group.hpp"
#include "core/model/queues.hpp"
#include "core/model/quota.hpp"
#include "core/model/selecting.hpp"
#include "core/model/storage.hpp"

namespace troupe {

/// Any object that the scheduler watches. The variant index is the Kind, so PodGroup appears once per API.
using Object = std::variant<Shared<Node>, Shared<Pod>
#define TROUPE_KIND(kind, Type, ...) , Shared<Type>
#include "core/model/kinds.inc"
                            >;

inline Kind kind_of(const Object& object) { return static_cast<Kind>(object.index()); }

/// Null if the object is of another type.
template <class T>
const T* as(const Object& object) {
  return std::visit(
      Overloaded{[](const Shared<T>& held) { return held.get(); }, [](const auto&) -> const T* { return nullptr; }},
      object);
}

template <std::size_t index = 0>
Object blank_object(Kind kind) {
  if constexpr (index + 1 < kind_count) {
    if (static_cast<std::size_t>(kind) != index) return blank_object<index + 1>(kind);
  }
  return Object{std::in_place_index<index>};
}

/// Null unless it is a workload object.
inline const OwnedGangs* gangs_of(const Object& object) {
  return std::visit(
      [](const auto& held) -> const OwnedGangs* {
        if constexpr (requires { held->gangs; }) return held->gangs.get();
        return nullptr;
      },
      object);
}

inline Object object_of(PodGroup group) {
  auto object = blank_object(group.dialect->kind);
  std::visit(Overloaded{[&](Shared<PodGroup>& held) { held = std::move(group); }, [](auto&) {}}, object);
  return object;
}

/// An object's metadata. Fields that its type does not keep are empty.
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

/// An object's current state, or its last state if it was deleted.
struct ObjectChange {
  Object object;
  bool removed = false;
};

}  // namespace troupe
