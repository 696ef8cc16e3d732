#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace troupe {

struct ActorInfo {
  std::string name;
  std::string kind;
  /// Empty for the manager.
  std::string parent;
  unsigned restarts = 0;
  /// The actor's key in CAF's registry.
  std::uint64_t id = 0;
};

/// The actors that are running. The HTTP server reads it directly, so it answers even when they are stuck.
class ActorRegistry {
 public:
  void add(ActorInfo actor) {
    const std::scoped_lock lock{mutex_};
    auto name = actor.name;
    actors_[std::move(name)] = std::move(actor);
  }

  /// Removes the actor and its children. With an `id`, does nothing if another actor has since taken the name.
  void remove(const std::string& name, std::uint64_t id = 0) {
    const std::scoped_lock lock{mutex_};
    const auto found = actors_.find(name);
    if (id != 0 && (found == actors_.end() || found->second.id != id)) return;
    std::erase_if(actors_, [&](const auto& entry) { return entry.first == name || entry.second.parent == name; });
  }

  /// Sorted by name.
  std::vector<ActorInfo> list() const {
    const std::scoped_lock lock{mutex_};
    std::vector<ActorInfo> actors;
    actors.reserve(actors_.size());
    for (const auto& [name, actor] : actors_) actors.push_back(actor);
    return actors;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, ActorInfo> actors_;
};

}  // namespace troupe
