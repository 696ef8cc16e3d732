#pragma once

#include <functional>
#include <string>

namespace troupe {

/// What the user behind a request may see and do. The default is for troupe's owner, and for the shared token.
struct Viewer {
  /// Empty unless Kubernetes has said who it is.
  std::string user;
  bool sees_all_namespaces = true;
  bool sees_nodes = true;
  bool sees_all_queues = true;
  bool sees_config = true;
  bool changes_config = true;
  /// Set unless `sees_all_namespaces`. It may ask the API server, so no actor may call it. It throws
  /// std::runtime_error if there is no answer.
  std::function<bool(const std::string& ns)> may_list_pods_in;

  bool sees(const std::string& ns) const { return sees_all_namespaces || may_list_pods_in(ns); }
};

/// Sees nothing.
Viewer anonymous_viewer();

/// Of the request that this thread is serving. Anonymous until it is set.
const Viewer& current_viewer();
void set_current_viewer(Viewer viewer);

}  // namespace troupe
