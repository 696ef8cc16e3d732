#include "core/federation/store.hpp"

namespace troupe {
namespace {

std::int64_t version_in(const Tree& object) {
  return parse_integer(text_at(object, "metadata", "resourceVersion")).value_or(0);
}

}  // namespace

bool Store::put(const Document& object) {
  const auto [entry, is_new] = objects_.try_emplace(key_in(*object), object);
  if (!is_new && version_in(*object) != 0 && version_in(*object) <= version_in(*entry->second)) return false;
  entry->second = object;
  return true;
}

std::vector<std::string> Store::apply(const ObjectEvents& events) {
  std::vector<std::string> keys;
  if (events.list) {
    is_listed_ = true;
    auto before = std::exchange(objects_, {});
    for (const auto& object : *events.list) {
      auto key = key_in(*object);
      if (const auto known = before.extract(key); !known || version_in(*known.mapped()) != version_in(*object))
        keys.push_back(key);
      objects_.emplace(std::move(key), object);
    }
    for (const auto& [key, object] : before) keys.push_back(key);
  }
  for (const auto& [object, removed] : events.changes) {
    auto key = key_in(*object);
    const auto* known = find(key);
    if (removed ? known && version_in(**known) <= version_in(*object) && erase(key) : put(object))
      keys.push_back(std::move(key));
  }
  return keys;
}

const Document* Store::find(const std::string& key) const {
  const auto found = objects_.find(key);
  return found == objects_.end() ? nullptr : &found->second;
}

}  // namespace troupe
