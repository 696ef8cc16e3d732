#include "adapters/kube/kube_adapter.hpp"

#include "adapters/cache/subscription.hpp"
#include "adapters/extender/extender_client.hpp"
#include "adapters/kube/kube_client.hpp"
#include "runtime/actor.hpp"

namespace troupe {
namespace {

/// With this many changes waiting for the binder, the adapter stops reading, and the watches pause.
constexpr std::size_t max_backlog = 50'000;
/// While binds are backed up, report to the binder only this often: batches cost less, and delay no bind.
constexpr Duration news_under_backlog = 40ms;

struct KubeSettings {
  Connection connection;
  ClientConfig config;
  Controllers controllers;
  bool dry_run;
  Environment* environment;
  TransportFactory make_transport;
  OpenWrites open_writes;
};

class KubeAdapter {
 public:
  using Handle = ClusterActor;

  KubeAdapter(Handle::pointer self, std::shared_ptr<KubeSettings> settings)
      : self_{self},
        settings_{std::move(settings)},
        transport_{connect(settings_->connection)},
        client_{*transport_, settings_->config, settings_->controllers, *settings_->environment, settings_->open_writes,
                now()},
        extenders_{[this](const Connection& connection) { return connect(connection); },
                   [this](Kind kind, const std::string& key) {
                     const auto* cached = client_.mirror.cache.find(kind, key);
                     return cached ? *cached->json : "";
                   }} {
    client_.mirror.keeps_json = [this](const Object& object) { return is_sent_whole(extenders_.configs(), object); };
  }

  Handle::behavior_type behavior() {
    return {
        [this](const Subscribe& request) {
          subscription_.open(request);
          // New extenders may need full objects that the cache has not kept, so relist.
          if (extenders_.configure(request.extenders) && !request.extenders.empty()) client_.list_again();
          if (std::exchange(stands_by_, false)) client_.catch_up(now());
          follow();
          work();
        },
        [this](const ChangesApplied& applied) {
          subscription_.credit(applied);
          pass_on();
          work();
        },
        [this](WritePods& request) {
          if (subscription_.is_current(request.epoch)) write(std::move(request.writes));
          work();
        },
        [this](Consult& request) {
          auto promise = self_->make_response_promise<ExtenderResult>();
          extenders_.consult(
              request.pod, std::move(request.extender_request), std::move(request.victims), request.keeps_replies,
              [promise](ExtenderResult extender_result) mutable { promise.deliver(std::move(extender_result)); });
          return promise;
        },
        [this](const ObjectCall& call) {
          auto promise = self_->make_response_promise<ObjectReply>();
          auto& calls = client_.calls_for(kind_of(call.object));
          calls.add(call, [promise](ObjectReply reply) mutable { promise.deliver(std::move(reply)); });
          if (!subscription_.is_open()) calls.clear();
          work();
          return promise;
        },
        [this](KeepExplanations& request) {
          for (auto& record : request.records) {
            if (subscription_.is_open() && record.explanation->stages) client_.results.add(std::move(record), now());
          }
          work();
        },
        [this](const WriteEvents& request) {
          // Drop events while not leading, or they would be written at the next election win, perhaps much later.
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
          extenders_.permit_binds(permit.until);
          work();
        },
        [this](StandDown) {
          subscription_.close();
          client_.stand_down();
          extenders_.permit_binds(Instant::min());
          return reply_later(writes_ended_);
        },
        [this](StandBy) {
          if (subscription_.is_open()) return;
          stands_by_ = true;
          follow();
          // Only the leader records these events.
          client_.mirror.warnings.clear();
          work();
        },
        [this](Tick) { work(); },
    };
  }

 private:
  using Promises = std::vector<caf::response_promise>;

  Instant now() const { return self_->clock().now(); }

  std::unique_ptr<Transport> connect(const Connection& connection) const {
    return settings_->make_transport(connection, [handle = Handle{self_}] { caf::anon_send(handle, Tick{}); });
  }

  void follow() {
    client_.follow();
    client_.set_binds(settings_->controllers.pods && !settings_->dry_run &&
                      std::ranges::none_of(extenders_.configs(), &ExtenderConfig::binds));
  }

  void write(PodWrites writes) {
    client_.write(std::move(writes), now());
    bind_by_extenders();
  }

  void bind_by_extenders() {
    for (const auto& binding : client_.binds.take_extender_binds()) {
      extenders_.bind(binding, [this, pod = binding.pod](std::string error, Duration doubt) {
        client_.binds.extender_replied(*pod, std::move(error), doubt, now());
      });
    }
  }

  caf::result<void> reply_later(Promises& promises) {
    promises.push_back(self_->make_response_promise());
    work();
    return caf::delegated<void>{};
  }

  static void fulfil(Promises& promises) {
    for (auto& promise : std::exchange(promises, {})) promise.deliver(caf::unit);
  }

  void work() {
    // The backlog drains only once the cache is synced, so until then keep reading.
    if (client_.mirror.cache.backlog() < max_backlog || !client_.synced()) client_.receive(now());
    bind_by_extenders();
    extenders_.receive(now());
    alarm_.set(self_, client_.pump.send(now()));
    pass_on();
    settings_->environment->may_bind = client_.mirror.cache.access.may_bind;
    if (client_.events.idle()) fulfil(events_written_);
    if (!client_.pump.has_writes_in_flight() && !extenders_.has_binds_open()) fulfil(writes_ended_);
  }

  void pass_on() {
    if (client_.binds.is_backed_up(now()) && now() < next_news_) {
      alarm_.set(self_, next_news_);
      return;
    }
    next_news_ = now() + news_under_backlog;
    subscription_.report(self_, client_.take_results());
    if (!client_.synced()) return;
    subscription_.publish(self_, client_.mirror.cache, [this](ClusterChanges& message, bool is_replay) {
      if (is_replay) message.unsettled = client_.unsettled();
      message.warnings = std::exchange(client_.mirror.warnings, {});
    });
  }

  Handle::pointer self_;
  std::shared_ptr<KubeSettings> settings_;
  std::unique_ptr<Transport> transport_;
  KubeClient client_;
  ExtenderClient extenders_;
  Subscription subscription_;
  bool stands_by_ = false;
  Instant next_news_ = Instant::min();
  Promises events_written_;
  Promises writes_ended_;
  Alarm alarm_;
};

}  // namespace

std::function<ClusterActor(caf::actor_system&)> kube_adapter_factory(Connection connection,
                                                                     const SchedulerConfig& config,
                                                                     Environment& environment,
                                                                     TransportFactory make_transport) {
  return [settings = std::make_shared<KubeSettings>(std::move(connection), config.client, config.controllers,
                                                    config.dry_run, &environment, std::move(make_transport))](
             caf::actor_system& system) { return spawn_state<KubeAdapter>(system, settings); };
}

}  // namespace troupe
