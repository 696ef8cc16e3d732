#pragma once

#include <functional>
#include <map>
#include <string>

#include "adapters/codec/field.hpp"
#include "core/model/kind.hpp"

namespace troupe {

/// Whole objects as JSON, from an API server or the embedded cluster. Each call blocks its own thread, and throws
/// std::runtime_error if it fails.
class ObjectSource {
 public:
  struct Watcher {
    /// The kinds to watch, each with a resourceVersion to start from. An empty one starts with all existing objects.
    std::map<Kind, std::string> from;
    /// Either callback ends the watch by returning false.
    std::function<bool(Kind, std::string_view type, std::string_view object)> on_change;
    std::function<bool()> is_wanted;
  };

  ObjectSource() = default;
  ObjectSource(const ObjectSource&) = delete;
  ObjectSource& operator=(const ObjectSource&) = delete;
  virtual ~ObjectSource() = default;

  virtual void list(Kind kind, const std::function<void(const Field& object)>& visit) = 0;
  /// The ResourceClaimTemplates, which are not a kind that the scheduler watches.
  virtual void list_claim_templates(const std::function<void(const Field& object)>& visit) = 0;
  virtual void watch(const Watcher& watcher) = 0;

  /// Returns false on a live cluster. `configure` is called with the snapshot's config after the whole input has been
  /// validated, and before anything changes. Both may throw InputError.
  virtual bool import(const std::string& /*text*/, const std::function<void(std::string_view json)>& /*configure*/) {
    return false;
  }

  /// Restores the initial objects. Does nothing on a live cluster.
  virtual void reset() {}
};

}  // namespace troupe
