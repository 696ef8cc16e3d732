#include "adapters/memory/memory_adapter.hpp"

#include "adapters/cache/subscription.hpp"
#include "runtime/actor.hpp"

namespace troupe {
namespace {

class MemoryAdapter {
 public:
  using Handle = ClusterActor;

  MemoryAdapter(Handle::pointer self, EmbeddedCluster* cluster, const TransportFactory& connect)
      : self_{self},
        cluster_{*cluster},
        extenders_{[self, connect](const Connection& connection) {
                     return connect(connection, [handle = Handle{self}] { caf::anon_send(handle, Tick{}); });
                   },
                   [this](Kind kind, const std::string& key) {
                     const auto* stored = cluster_.cache().find(kind, key);
                     return stored && cluster_.json_of ? cluster_.json_of(stored->object) : "";
                   }} {}

  Handle::behavior_type behavior() {
    return {
        [this](const Subscribe& request) {
          const std::scoped_lock lock{cluster_.mutex};
          subscription_.open(request);
          extenders_.configure(request.extenders);
          publish();
        },
        [this](const ChangesApplied& applied) {
          const std::scoped_lock lock{cluster_.mutex};
          subscription_.credit(applied);
          publish();
        },
        [this](const WritePods& request) {
          const std::scoped_lock lock{cluster_.mutex};
          write(request);
        },
        [this](Consult& request) {
          const std::scoped_lock lock{cluster_.mutex};
          auto promise = self_->make_response_promise<ExtenderResult>();
          extenders_.consult(
              request.pod, std::move(request.extender_request), std::move(request.victims), request.keeps_replies,
              [promise](ExtenderResult extender_result) mutable { promise.deliver(std::move(extender_result)); });
          return promise;
        },
        [this](const ObjectCall& call) {
          const std::scoped_lock lock{cluster_.mutex};
          auto reply = may_write() ? cluster_.answer(call) : ObjectReply{ObjectReply::Outcome::unreachable};
          publish();
          return reply;
        },
        [this](const KeepExplanations& request) {
          const std::scoped_lock lock{cluster_.mutex};
          for (const auto& record : request.records) cluster_.keep(record);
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
        [](StandBy) {},
        [this](Tick) {
          const std::scoped_lock lock{cluster_.mutex};
          extenders_.receive(self_->clock().now());
          publish();
        },
    };
  }

 private:
  bool may_write() const { return self_->clock().now() < permit_ends_; }

  void write(const WritePods& request) {
    if (!subscription_.is_current(request.epoch) || !may_write()) return;
    const auto& [binds, evictions, volumes, statuses, claims] = request.writes;
    WriteResults results;
    results.binds.reserve(binds.size());
    for (const auto& status : statuses) cluster_.write_status(status);
    for (const auto& claim : claims) results.claims.push_back(cluster_.write_claim(claim));
    for (const auto& binding : binds) results.binds.push_back(cluster_.bind(binding, self_->clock().now()));
    for (const auto& plan : evictions)
      std::ranges::move(cluster_.evict(plan, self_->clock().now()), std::back_inserter(results.evictions));
    for (const auto& volume : volumes) {
      if (auto failure = cluster_.write_volume(volume)) results.volumes.push_back(std::move(*failure));
    }
    subscription_.report(self_, std::move(results));
    publish();
  }

  void publish() {
    alarm_.set(self_, cluster_.advance(self_->clock().now()));
    subscription_.publish(self_, cluster_.cache(), [](ClusterChanges&, bool) {});
  }

  Handle::pointer self_;
  EmbeddedCluster& cluster_;
  Subscription subscription_;
  ExtenderClient extenders_;
  Alarm alarm_;
  Instant permit_ends_ = Instant::min();
};

}  // namespace

ClusterActor spawn_memory_adapter(caf::actor_system& system, EmbeddedCluster& cluster, TransportFactory connect) {
  return spawn_state<MemoryAdapter>(system, &cluster, std::move(connect));
}

}  // namespace troupe
