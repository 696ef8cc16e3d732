#pragma once

#include "core/ledger/gang.hpp"
#include "core/ledger/object_store.hpp"

namespace troupe {

// Which gang a pod is in, and what that gang is, by the objects and by what its members say.

/// The group's own name, or that of the gang of gangs that it is a part of. `group` is its object, or null.
GroupName gang_of_group(const ObjectStore& store, GroupName name, const PodGroup* group);

/// Nothing for a pod in no gang.
std::optional<GroupName> gang_of_pod(const ObjectStore& store, const Pod& pod);

struct GangDefinition {
  /// Its own PodGroup, or one made up. Nothing if the gang is not defined.
  std::optional<PodGroup> group;
  // These are as in Gang.
  bool has_group = false;
  std::vector<GroupName> inner_groups;
  std::string owner;
  std::string fault;
};

GangDefinition definition_of(const ObjectStore& store, const Gang& gang);

/// The Queue for a workload of the namespace that names that one, or none.
std::string queue_for(const ObjectStore& store, const std::string& ns, const std::string& named, bool is_optional);

}  // namespace troupe
