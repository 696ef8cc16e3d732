#pragma once

#include <map>
#include <optional>

#include "actors/scheduling/scheduling.hpp"

namespace troupe {

/// The part of the scheduler service that knows the workers, and keeps a pod scheduler on each.
class WorkerPool {
 public:
  WorkerPool(SchedulerServiceActor::pointer self, Environment& environment) : self_{self}, environment_{environment} {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() {
    environment_.instances.with([](KnownInstances& all) { all.workers.clear(); });
  }

  Welcome admit(const Hello& hello);
  void note(const PeersJoined& updates);
  /// From the service's down handler.
  void ended(const caf::actor_addr& actor);

  /// Calls `then` once each worker has joined the epoch's dispatcher or timed out.
  void start(const StartSchedulers& epoch, const std::function<void()>& then);

 private:
  void host_on(const std::string& name, const std::function<void()>& then);
  void forget(const std::string& name);

  SchedulerServiceActor::pointer self_;
  Environment& environment_;
  /// By unique worker name.
  std::map<std::string, SchedulerHost> workers_;
  /// With the config as workers get it.
  std::optional<StartSchedulers> epoch_;
};

}  // namespace troupe
