#include "adapters/kube/kube_adapter.hpp"

#include "adapters/cache/subscription.hpp"
#include "adapters/kube/curl_transport.hpp"
#include "adapters/kube/kube_client.hpp"
#include "runtime/actor.hpp"

namespace troupe {
namespace {

/// With this many changes waiting for the binder's credit, the adapter stops reading, and the watches pause.
constexpr std::size_t max_backlog = 50'000;

struct KubeSettings {
  Connection connection;
  ClientConfig config;
  Environment* environment;
  OpenBinds open_binds;
};

class KubeAdapter {
 public:
  using Handle = ClusterActor;

  KubeAdapter(Handle::pointer self, std::shared_ptr<KubeSettings> settings)
      : self_{self},
        settings_{std::move(settings)},
        transport_{
            make_curl_transport(settings_->connection, [handle = Handle{self}] { caf::anon_send(handle, Tick{}); })},
        client_{*transport_, settings_->config, *settings_->environment, settings_->open_binds, now()} {}

  Handle::behavior_type behavior() {
    return {
        [this](const Subscribe& request) {
          subscription_.open(request);
          client_.follow();
          work();
        },
        [this](const ChangesApplied& applied) {
          subscription_.credit(applied);
          publish();
          work();
        },
        [this](WritePods& request) {
          if (subscription_.is_current(request.epoch))
            client_.write(std::move(request.binds), std::move(request.statuses), now());
          work();
        },
        [](const KeepExplanations&) {},
        [this](const WriteEvents& request) {
          // A process that has stood down must not write these when it leads again, perhaps much later.
          if (subscription_.is_open()) {
            for (const auto& write : request.writes) client_.events.add(write, now());
          }
          return reply_later(events_written_);
        },
        [this](const LeaseCall& call) {
          auto promise = self_->make_response_promise<LeaseReply>();
          client_.leases.add(call, [promise](LeaseReply reply) mutable { promise.deliver(std::move(reply)); });
          work();
          return promise;
        },
        [this](const WritePermit& permit) {
          client_.pump.permit_writes(permit.until);
          work();
        },
        [this](StandDown) {
          subscription_.close();
          client_.stand_down();
          return reply_later(writes_ended_);
        },
        [this](const FollowApi& request) {
          client_.discovery.follow(request.group_version, [this, request](const std::vector<std::string>& resources) {
            self_->send(request.listener, ApiResources{request.group_version, resources});
          });
          work();
        },
        [this](Tick) { work(); },
    };
  }

 private:
  using Promises = std::vector<caf::response_promise>;

  Instant now() const { return self_->clock().now(); }

  caf::result<void> reply_later(Promises& promises) {
    promises.push_back(self_->make_response_promise());
    work();
    return caf::delegated<void>{};
  }

  static void fulfil(Promises& promises) {
    for (auto& promise : std::exchange(promises, {})) promise.deliver(caf::unit);
  }

  void work() {
    if (client_.mirror.cache.backlog() < max_backlog) client_.pump.receive(now());
    alarm_.set(self_, client_.pump.send(now()));
    subscription_.report(self_, client_.binds.take_results());
    publish();
    if (client_.events.idle()) fulfil(events_written_);
    if (!client_.pump.has_writes_in_flight()) fulfil(writes_ended_);
  }

  void publish() {
    if (!client_.synced()) return;
    subscription_.publish(self_, client_.mirror.cache, [this](ClusterChanges& message, bool is_replay) {
      if (is_replay) message.unsettled = client_.binds.unsettled();
      message.warnings = std::exchange(client_.mirror.warnings, {});
    });
  }

  Handle::pointer self_;
  std::shared_ptr<KubeSettings> settings_;
  std::unique_ptr<Transport> transport_;
  KubeClient client_;
  Subscription subscription_;
  Promises events_written_;
  Promises writes_ended_;
  Alarm alarm_;
};

}  // namespace

std::function<ClusterActor(caf::actor_system&)> kube_adapter_factory(Connection connection, const ClientConfig& config,
                                                                     Environment& environment) {
  return [settings = std::make_shared<KubeSettings>(std::move(connection), config, &environment)](
             caf::actor_system& system) { return spawn_state<KubeAdapter>(system, settings); };
}

}  // namespace troupe
