#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "core/model/node.hpp"
#include "core/model/pod.hpp"

namespace troupe {

/// Any object that the scheduler follows.
using Object = std::variant<Shared<Node>, Shared<Pod>>;

/// In the order of `Object`'s alternatives.
enum class Kind : std::uint8_t { node, pod };

inline constexpr std::size_t kind_count = std::variant_size_v<Object>;

inline Kind kind_of(const Object& object) { return static_cast<Kind>(object.index()); }

/// Unique within a kind: the name, after the namespace and a slash if there is one.
inline std::string key_of(const Object& object) {
  return std::visit(
      [](const auto& value) {
        if constexpr (requires { value->ns; }) {
          return cat(value->ns, "/", value->name);
        } else {
          return value->name;
        }
      },
      object);
}

/// An object as it now is, or as it last was if it is gone.
struct ObjectChange {
  Object object;
  bool removed = false;
};

}  // namespace troupe
