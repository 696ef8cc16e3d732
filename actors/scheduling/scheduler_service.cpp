#include <deque>

#include "actors/scheduling/scheduling.hpp"
#include "actors/scheduling/worker_pool.hpp"
#include "core/model/errors.hpp"
#include "runtime/actor.hpp"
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
        [this](const PeersJoined& news) { workers_.note(news); },
        [this](GetConfig) { return ConfigInForce{current_}; },
        [this](Reconfigure& request) {
          auto promise = self_->make_response_promise<ConfigInForce>();
          changes_.emplace_back(std::move(request), promise);
          if (changes_.size() == 1) take_next_change();
          return promise;
        },
    };
  }

 private:
  struct Child {
    std::string name;
    caf::actor_addr address;
  };

  void start(const StartSchedulers& request) {
    epoch_ = request.epoch;
    // Until the workers are back, the leader's own scheduler would take it that there are none.
    const bool waits = options_.crew.remote_only;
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
    if (changes_.empty()) return;
    const auto& json = changes_.front().first.json;
    try {
      auto candidate = revised(*current_, json ? *json : options_.config->document);
      if (options_.prepare) options_.prepare(candidate);
      for (const auto& warning : candidate.warnings) log::warn(warning);
      const Shared<SchedulerConfig> config{std::move(candidate)};
      self_->request(manager_, caf::infinite, RestartScheduling{config})
          .then([this, config] { end_change(config, ""); },
                [this](const caf::error&) { end_change(current_, "troupe is stopping"); });
    } catch (const InputError& error) {
      end_change(current_, error.what());
    }
  }

  void end_change(const Shared<SchedulerConfig>& config, const std::string& refusal) {
    current_ = config;
    refusal.empty() ? log::info("a new config is in force")
                    : log::warn("a new config was refused, and the old one stays: ", refusal);
    changes_.front().second.deliver(ConfigInForce{current_, refusal});
    changes_.pop_front();
    take_next_change();
  }

  Handle::pointer self_;
  Environment& environment_;
  SchedulingOptions options_;
  Shared<SchedulerConfig> current_;
  RestartListener manager_;
  Epoch epoch_ = 0;
  std::vector<Child> schedulers_;
  WorkerPool workers_{self_, environment_};
  std::deque<std::pair<Reconfigure, caf::typed_response_promise<ConfigInForce>>> changes_;
};

}  // namespace

SchedulerServiceActor spawn_scheduler_service(caf::actor_system& system, Environment& environment,
                                              const SchedulingOptions& options, const Shared<SchedulerConfig>& current,
                                              const RestartListener& manager) {
  return spawn_state<SchedulerService>(system, &environment, options, current, manager);
}

}  // namespace troupe
