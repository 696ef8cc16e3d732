#pragma once

#include <array>
#include <functional>

#include <absl/container/flat_hash_map.h>

#include "core/model/object.hpp"

namespace troupe {

/// An object and its `resourceVersion`.
struct Versioned {
  Object object;
  std::string version;
  /// The whole object, kept only if an extender may need it.
  Shared<std::string> json;
};

/// An adapter's copy of the cluster. It reports only the changes that scheduling can see.
class ObjectCache {
 public:
  /// Hears of every put and removal of a pod, also one that changes only the version.
  std::function<void(const Pod& pod, bool removed)> on_pod;
  ClusterAccess access;

  /// A pod with a known name and another UID is a removal and then an addition.
  void put(Versioned item);
  void remove(Kind kind, const std::string& key);
  /// Takes a whole new list of the kind. What it lacks is removed.
  void replace(Kind kind, std::vector<Versioned> items);
  /// Forgets everything, and tells nobody.
  void clear();

  const Versioned* find(Kind kind, const std::string& key) const;
  /// The present state of that very pod: null if it is gone, even if its name is taken again.
  const Versioned* find(const Pod& pod) const;
  const Pod* current(const Pod& pod) const {
    const auto* found = find(pod);
    return found ? as<Pod>(found->object) : nullptr;
  }

  template <class T>
  const T* get(Kind kind, const std::string& key) const {
    const auto* found = find(kind, key);
    return found ? as<T>(found->object) : nullptr;
  }

  /// Oldest first.
  std::vector<Object> list(Kind kind) const;

  /// All objects, oldest first. Changes are kept from now on.
  std::vector<ObjectChange> replay();
  std::vector<ObjectChange> take_changes() { return std::exchange(changes_, {}); }
  std::size_t backlog() const { return changes_.size(); }

 private:
  struct Entry {
    Versioned item;
    std::uint64_t arrival = 0;
  };

  void report(const Object& object, bool removed);

  std::array<absl::flat_hash_map<std::string, Entry>, kind_count> by_kind_;
  std::vector<ObjectChange> changes_;
  std::uint64_t arrivals_ = 0;
  bool keeping_changes_ = false;
};

}  // namespace troupe
