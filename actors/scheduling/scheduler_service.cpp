#include <deque>

#include "actors/scheduling/scheduling.hpp"
#include "actors/scheduling/worker_pool.hpp"
#include "core/model/errors.hpp"
#include "messages/scheduling.hpp"
#include "runtime/actor.hpp"
#include "runtime/config_metrics.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

/// Holds the initial config and the one in force, takes changes one at a time, and starts each epoch's pod schedulers.
class SchedulerService {
 public:
  using Handle = SchedulerServiceActor;

  SchedulerService(Handle::pointer self, Environment* environment, SchedulingOptions options,
                   Shared<SchedulerConfig> current, RestartListener manager)
      : self_{self},
        environment_{*environment},
        options_{std::move(options)},
        current_{std::move(current)},
        manager_{std::move(manager)} {
    for (const auto* source : {"api", "file", "lease"}) refused_reloads(environment_.metrics, source);
    self_->set_down_handler([this](caf::down_msg& down) {
      workers_.ended(down.source);
      const auto ended = std::ranges::find(schedulers_, down.source, &Child::address);
      if (ended != schedulers_.end()) environment_.actors.remove(ended->name);
    });
  }

  Handle::behavior_type behavior() {
    return {
        [this](const StartSchedulers& request) { start(request); },
        [this](const Hello& hello) { return workers_.admit(hello); },
        [this](const PeersJoined& updates) { workers_.note(updates); },
        [this](GetConfig) { return ConfigInForce{current_}; },
        [this](ConfigChange& request) {
          auto promise = self_->make_response_promise<ConfigInForce>();
          changes_.emplace_back(std::move(request), promise);
          if (changes_.size() == 1) take_next_change();
          return promise;
        },
    };
  }

 private:
  using Result = ConfigInForce::Outcome;

  struct Child {
    std::string name;
    caf::actor_addr address;
  };

  void start(const StartSchedulers& request) {
    epoch_ = request.epoch;
    // Wait for the workers to rejoin, or the leader's own scheduler would see none and start placing pods.
    const bool waits = options_.pool.remote_only;
    workers_.start(request, [=, this] {
      if (waits && epoch_ == request.epoch) start_own(request);
    });
    if (!waits) start_own(request);
  }

  void start_own(const StartSchedulers& request) {
    schedulers_.clear();
    for (std::size_t i = 0; i < options_.schedulers; ++i) {
      auto scheduler = spawn_pod_scheduler(self_->system(), request.epoch, request.config, request.binder);
      self_->monitor(scheduler);
      const auto& child = schedulers_.emplace_back(cat("pod-scheduler-", i), scheduler.address());
      environment_.actors.add({child.name, "pod-scheduler", std::string{scheduler_service_name}, request.restarts,
                               enrol(caf::actor_cast<caf::actor>(scheduler))});
      self_->send(request.dispatcher, SchedulerJoined{request.epoch, std::move(scheduler), child.name});
    }
  }

  void take_next_change() {
    while (!changes_.empty() && !begin_change(changes_.front().first)) changes_.pop_front();
  }

  /// True if the change is still in progress, false if it has been answered.
  bool begin_change(const ConfigChange& change) {
    if (change.if_match && !matches_etag(*current_, *change.if_match))
      return answer(Result::stale, "the config has changed since it was read: read it again, and redo the edit");
    try {
      switch (change.source) {
        case ConfigChange::Source::api:
          return take_from_api(change.text);
        case ConfigChange::Source::file:
          return take_from_file(change.text.value());
        case ConfigChange::Source::lease:
          return take_from_lease(change.text.value());
      }
    } catch (const InputError& error) {
      answer(Result::invalid, error.what());
    }
    return false;
  }

  Shared<SchedulerConfig> built_from(const SchedulerConfig& base, std::string_view json) const {
    auto candidate = revised(base, json);
    if (options_.prepare) options_.prepare(candidate);
    return candidate;
  }

  /// Writes the config to the Lease before applying it, so that a failover cannot lose an accepted config.
  bool take_from_api(const std::optional<std::string>& json) {
    if (json) refuse_inline_keys(*json);
    const auto config = built_from(*current_, json.value_or(options_.config->document));
    keep_on_lease(lease_record(*options_.config, *config), [this, config](const std::string& error) {
      if (error.empty()) {
        put_in_force(config);
        return;
      }
      const auto leader = environment_.instances.with(
          [&](const KnownInstances& all) { return all.leads ? "" : all.leader(environment_.identity); });
      end_change(Result::unavailable, leader.empty()
                                          ? cat("cannot keep the config on the Lease: ", error)
                                          : cat("this troupe stands by; send the config to the leader, ", leader));
    });
    return true;
  }

  bool take_from_file(const std::string& json) {
    options_.config = built_from(*options_.config, json);
    keep_on_lease("", [this](const std::string&) { put_in_force(options_.config); });
    return true;
  }

  /// A standby gets the record on every election retry, usually unchanged.
  bool take_from_lease(const std::string& record) {
    const auto json = config_in_record(*options_.config, record);
    // Clear a stale record, or it would apply again if the config file were reverted.
    if (!json && !record.empty()) keep_on_lease("", [](const std::string&) {});
    auto config = options_.config;
    try {
      if (json) config = built_from(*options_.config, *json);
    } catch (const InputError& error) {
      if (std::exchange(refused_record_, record) != record) {
        log::warn("the config on the Lease is refused, so the initial one holds: ", error.what());
        refused_reloads(environment_.metrics, "lease").Increment();
      }
    }
    if (etag_of(*config) == etag_of(*current_)) return answer(Result::accepted);
    put_in_force(config);
    return true;
  }

  void keep_on_lease(std::string record, const std::function<void(const std::string& error)>& then) {
    self_->request(manager_, caf::infinite, KeepOnLease{std::move(record)})
        .then([then](const std::string& error) { then(error); },
              [then](const caf::error&) { then("troupe is stopping"); });
  }

  void put_in_force(const Shared<SchedulerConfig>& config) {
    self_->request(manager_, caf::infinite, RestartScheduling{options_.config, config})
        .then(
            [this, config] {
              for (const auto& warning : config->warnings) log::warn(warning);
              log::info("a new config is in force");
              current_ = config;
              end_change(Result::accepted);
            },
            [this](const caf::error&) { end_change(Result::unavailable, "troupe is stopping"); });
  }

  /// Returns false, for `begin_change`.
  bool answer(Result outcome, const std::string& refusal = {}) {
    if (outcome != Result::accepted) log::warn("a new config was refused, and the old one stays: ", refusal);
    changes_.front().second.deliver(ConfigInForce{current_, outcome, refusal});
    return false;
  }

  void end_change(Result outcome, const std::string& refusal = {}) {
    answer(outcome, refusal);
    changes_.pop_front();
    take_next_change();
  }

  Handle::pointer self_;
  Environment& environment_;
  /// Holds the initial config.
  SchedulingOptions options_;
  Shared<SchedulerConfig> current_;
  RestartListener manager_;
  std::string refused_record_;
  Epoch epoch_ = 0;
  std::vector<Child> schedulers_;
  WorkerPool workers_{self_, environment_};
  std::deque<std::pair<ConfigChange, caf::typed_response_promise<ConfigInForce>>> changes_;
};

}  // namespace

SchedulerServiceActor spawn_scheduler_service(caf::actor_system& system, Environment& environment,
                                              const SchedulingOptions& options, const Shared<SchedulerConfig>& current,
                                              const RestartListener& manager) {
  return spawn_state<SchedulerService>(system, &environment, options, current, manager);
}

}  // namespace troupe
