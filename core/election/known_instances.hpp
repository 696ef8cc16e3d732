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
  /// The workers connected to this process, by name, each with the identities of all processes that it is connected to.
  std::map<std::string, std::vector<std::string>> workers;
  /// In a worker, the identities of the processes that it is connected to.
  std::vector<std::string> joined;
  /// The names of other `troupe run` processes whose Scheduler object has a recent heartbeat.
  std::set<std::string> beating;

  /// The names of the `troupe run` processes other than the leader.
  std::vector<std::string> standbys(const std::string& own_identity) const;
  /// Empty if none is known.
  std::string leader(const std::string& own_identity) const;
};

inline std::string instance_name_in(const std::string& identity) { return identity.substr(0, identity.rfind('_')); }

/// The host name, made into a valid object name.
std::string instance_name_for(std::string_view host_name);

}  // namespace troupe
