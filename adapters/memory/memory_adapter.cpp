#include "adapters/memory/memory_adapter.hpp"

#include "adapters/cache/subscription.hpp"
#include "runtime/actor.hpp"

namespace troupe {
namespace {

class MemoryAdapter {
 public:
  using Handle = ClusterActor;

  MemoryAdapter(Handle::pointer self, EmbeddedCluster* cluster) : self_{self}, cluster_{*cluster} {}

  Handle::behavior_type behavior() {
    return {
        [this](const Subscribe& request) {
          subscription_.open(request);
          publish();
        },
        [this](const ChangesApplied& applied) {
          subscription_.credit(applied);
          publish();
        },
        [this](const WritePods& request) { write(request); },
        [this](const KeepExplanations& request) {
          for (const auto& [uid, explanation] : request.by_uid) cluster_.keep_explanation(uid, explanation);
        },
        [this](const WriteEvents& request) {
          if (cluster_.on_event && may_write()) std::ranges::for_each(request.writes, cluster_.on_event);
        },
        [this](const LeaseCall& call) { return cluster_.call(call); },
        [this](const WritePermit& permit) { permit_ends_ = permit.until; },
        [this](StandDown) {
          subscription_.close();
          permit_ends_ = Instant::min();
        },
        [this](const FollowApi& request) { self_->send(request.listener, ApiResources{request.group_version}); },
        [this](Tick) { publish(); },
    };
  }

 private:
  bool may_write() const { return self_->clock().now() < permit_ends_; }

  void write(const WritePods& request) {
    if (!subscription_.is_current(request.epoch) || !may_write()) return;
    std::vector<BindResult> results;
    results.reserve(request.binds.size());
    for (const auto& binding : request.binds) results.push_back(cluster_.bind(binding));
    for (const auto& status : request.statuses) cluster_.write_status(status);
    subscription_.report(self_, std::move(results));
    publish();
  }

  void publish() {
    subscription_.publish(self_, cluster_.cache(), [](ClusterChanges&, bool) {});
  }

  Handle::pointer self_;
  EmbeddedCluster& cluster_;
  Subscription subscription_;
  Instant permit_ends_ = Instant::min();
};

}  // namespace

ClusterActor spawn_memory_adapter(caf::actor_system& system, EmbeddedCluster& cluster) {
  return spawn_state<MemoryAdapter>(system, &cluster);
}

}  // namespace troupe
