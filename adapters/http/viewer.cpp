#include "adapters/http/viewer.hpp"

namespace troupe {
namespace {

/// Each connection has a thread of its own, and one request.
thread_local Viewer viewer_of_thread = anonymous_viewer();

}  // namespace

Viewer anonymous_viewer() {
  return {.sees_all_namespaces = false,
          .sees_nodes = false,
          .sees_all_queues = false,
          .sees_config = false,
          .changes_config = false,
          .may_list_pods_in = [](const std::string&) { return false; }};
}

const Viewer& current_viewer() { return viewer_of_thread; }

void set_current_viewer(Viewer viewer) { viewer_of_thread = std::move(viewer); }

}  // namespace troupe
