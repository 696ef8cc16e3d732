#pragma once

#include <span>

#include <nlohmann/json.hpp>

#include "core/events/event.hpp"
#include "core/model/selector.hpp"
#include "core/model/shared.hpp"

namespace troupe {

// Unstructured objects, for kinds that troupe writes back and does not know in advance. No accessor throws: a field
// that is missing or has the wrong type reads as empty.

using Tree = nlohmann::json;
using Document = Shared<Tree>;

template <class... Keys>
const Tree& part(const Tree& tree, std::string_view key, Keys... more) {
  static const Tree nothing;
  const auto found = tree.is_object() ? tree.find(key) : tree.end();
  const auto& value = found == tree.end() ? nothing : *found;
  if constexpr (sizeof...(more) == 0) {
    return value;
  } else {
    return part(value, more...);
  }
}

template <class... Keys>
std::string text_at(const Tree& tree, Keys... keys) {
  const auto& value = part(tree, keys...);
  return value.is_string() ? value.template get<std::string>() : "";
}

template <class... Keys>
std::optional<std::int64_t> number_at(const Tree& tree, Keys... keys) {
  const auto& value = part(tree, keys...);
  return value.is_number_integer() ? std::optional{value.template get<std::int64_t>()} : std::nullopt;
}

template <class... Keys>
std::span<const Tree> items_at(const Tree& tree, Keys... keys) {
  const auto& value = part(tree, keys...);
  return value.is_array() ? std::span{value.template get_ref<const Tree::array_t&>()} : std::span<const Tree>{};
}

inline std::string name_in(const Tree& object) { return text_at(object, "metadata", "name"); }
inline std::string namespace_in(const Tree& object) { return text_at(object, "metadata", "namespace"); }
inline bool is_being_deleted(const Tree& object) { return !part(object, "metadata", "deletionTimestamp").is_null(); }

/// NAMESPACE/NAME, or NAME for a cluster-scoped object.
std::string key_in(const Tree& object);
Labels labels_in(const Tree& map);
bool has_finalizer(const Tree& object, std::string_view finalizer);

/// A merge patch that adds or removes the finalizer, with the object's resourceVersion as a precondition.
Tree finalizer_patch(const Tree& object, std::string_view finalizer, bool add);

/// Nothing if it is not a valid label selector.
std::optional<Selector> selector_in(const Tree& selector);

/// The selector as a `labelSelector` query parameter.
std::string selector_text(const Selector& selector);

Event event_on(const Tree& object, const EventType& type, std::string note);

}  // namespace troupe
