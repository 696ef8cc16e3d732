#pragma once

#include <map>

#include "core/federation/document.hpp"

namespace troupe {

/// What a watch has seen since its last batch.
struct ObjectEvents {
  struct Change {
    Document object;
    bool removed = false;
  };

  /// The id that the watcher gave the watch.
  std::uint64_t watch = 0;
  /// The full list, after a list or relist. Apply it before `changes`.
  std::optional<std::vector<Document>> list;
  std::vector<Change> changes;
  /// A list or watch request has failed.
  bool failed = false;
};

/// A cache of one watch's objects, by key. The reply to a write may be put in before the watch delivers it.
class Store {
 public:
  /// False if the store already has that resourceVersion or a later one.
  bool put(const Document& object);
  bool erase(const std::string& key) { return objects_.erase(key) > 0; }

  /// Applies a batch from the watch, and returns the keys that changed.
  std::vector<std::string> apply(const ObjectEvents& events);

  /// Null if there is none.
  const Document* find(const std::string& key) const;
  const std::map<std::string, Document>& all() const { return objects_; }

  /// False until the first list. Before that, an object missing from the store may still exist.
  bool is_listed() const { return is_listed_; }

 private:
  std::map<std::string, Document> objects_;
  bool is_listed_ = false;
};

}  // namespace troupe
