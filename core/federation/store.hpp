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

  /// The watcher's own name for the watch.
  std::uint64_t watch = 0;
  /// All that exists, if it has been listed anew. The changes came after.
  std::optional<std::vector<Document>> list;
  std::vector<Change> changes;
  /// It has tried to list, and could not.
  bool failed = false;
};

/// The objects of one watch, by key. A write's reply may be put in ahead of the watch.
class Store {
 public:
  /// False if it holds that version already, or a later one.
  bool put(const Document& object);
  bool erase(const std::string& key) { return objects_.erase(key) > 0; }

  /// Takes a batch from the watch, and returns the keys that changed.
  std::vector<std::string> apply(const ObjectEvents& events);

  /// Null if there is none.
  const Document* find(const std::string& key) const;
  const std::map<std::string, Document>& all() const { return objects_; }

  /// Until then, that an object is missing means nothing.
  bool is_listed() const { return is_listed_; }

 private:
  std::map<std::string, Document> objects_;
  bool is_listed_ = false;
};

}  // namespace troupe
