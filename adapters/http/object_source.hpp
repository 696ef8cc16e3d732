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
    /// The kinds, each with the version to start from, or none to start with all that exists.
    std::map<Kind, std::string> from;
    /// Either ends the watch by returning false.
    std::function<bool(Kind, std::string_view type, std::string_view object)> on_change;
    std::function<bool()> is_wanted;
  };

  ObjectSource() = default;
  ObjectSource(const ObjectSource&) = delete;
  ObjectSource& operator=(const ObjectSource&) = delete;
  virtual ~ObjectSource() = default;

  virtual void list(Kind kind, const std::function<void(const Field& object)>& visit) = 0;
  virtual void watch(const Watcher& watcher) = 0;

  /// False if the objects are not troupe's to change. `configure` is called with a snapshot's config once all is known
  /// to be readable, and before anything changes. Both may throw InputError.
  virtual bool import(const std::string& /*text*/, const std::function<void(std::string_view json)>& /*configure*/) {
    return false;
  }

  /// Back to the objects at the start, where they are troupe's to change.
  virtual void reset() {}
};

}  // namespace troupe
