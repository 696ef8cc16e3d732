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
  /// The object's full JSON, kept only if an extender may need it.
  Shared<std::string> json;
};

/// An adapter's cache of cluster objects. It reports only changes to the fields that scheduling reads.
class ObjectCache {
 public:
  /// Called for every put and removal of a pod, even if only the resourceVersion changed.
  std::function<void(const Pod& pod, bool removed)> on_pod;
  /// The same for a ResourceClaim.
  std::function<void(const ResourceClaim& claim, bool removed)> on_claim;
  ClusterAccess access;

  /// A pod that was recreated with a new UID is reported as a removal and then an addition.
  void put(Versioned item);
  void remove(Kind kind, const std::string& key);
  /// Applies a full list of the kind. Objects that are not in it are removed.
  void replace(Kind kind, std::vector<Versioned> items);
  /// Empties the cache without reporting removals.
  void clear();

  const Versioned* find(Kind kind, const std::string& key) const;
  /// Looks the pod up by name and UID: null if it is gone, even if a new pod has its name.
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

  /// Returns all objects as additions, each kind oldest first, and starts recording changes for `take_changes`.
  std::vector<ObjectChange> replay();
  std::vector<ObjectChange> take_changes() { return std::exchange(changes_, {}); }
  std::size_t backlog() const { return changes_.size(); }

 private:
  struct Entry {
    Versioned item;
    std::uint64_t arrival = 0;
  };

  void report(const Object& object, bool removed);
  void notify(const Object& object, bool removed) const;

  std::array<absl::flat_hash_map<std::string, Entry>, kind_count> by_kind_;
  std::vector<ObjectChange> changes_;
  std::uint64_t arrivals_ = 0;
  bool keeping_changes_ = false;
};

}  // namespace troupe
