#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace troupe {

/// What one process knows of the others. An identity is an instance name, an underscore and a random part.
struct KnownInstances {
  bool is_worker = false;
  bool leads = false;
  /// The identity that held the Lease when it was last read.
  std::string holder;
  /// By name, the workers that have joined this process, each with the identities of all that it has joined.
  std::map<std::string, std::vector<std::string>> workers;
  /// The identities of those that this worker has joined.
  std::vector<std::string> joined;
  /// The names of the Scheduler objects that other `troupe run` processes keep.
  std::set<std::string> beating;

  /// The names of all that could lead, and do not.
  std::vector<std::string> standbys(const std::string& own_identity) const;
  /// Empty if none is known.
  std::string leader(const std::string& own_identity) const;
};

inline std::string instance_name_in(const std::string& identity) { return identity.substr(0, identity.rfind('_')); }

/// The nearest name that an object may have.
std::string instance_name_for(std::string_view host_name);

}  // namespace troupe
