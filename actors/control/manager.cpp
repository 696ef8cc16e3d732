#include "actors/control/control.hpp"
#include "actors/federation/federation.hpp"
#include "actors/queues/queues.hpp"
#include "actors/quota/quota.hpp"
#include "runtime/actor.hpp"
#include "runtime/log.hpp"
#include "runtime/supervisor.hpp"

namespace troupe {
namespace {

constexpr std::string_view manager_name = "manager";
constexpr Duration drain_timeout = 10s;

/// The root of the supervision tree. Scheduling runs only while this process is the leader.
class Manager {
 public:
  using Handle = ManagerActor;

  Manager(Handle::pointer self, Environment* environment, ManagerOptions options)
      : self_{self},
        environment_{*environment},
        options_{std::move(options)},
        config_{options_.scheduling.config},
        supervisor_{*self, std::string{manager_name}, *environment},
        leader_gauge_{environment->metrics.gauge("leader_election_master_status",
                                                 "1 while this process holds the Lease.", {"name"})},
        term_ends_{election_config().enabled ? Instant::min() : never} {
    environment_.actors.add({std::string{manager_name}, std::string{manager_name}});
    self_->set_down_handler([this](caf::down_msg& down) {
      supervisor_.child_ended(down.source, self_->clock().now());
      reconcile();
    });
    supervisor_.add({"cluster", {}, [this](unsigned) { return start_cluster(); }});
    supervisor_.add({"events", {"cluster"}, [this](unsigned) { return start_recorder(); }});
    supervisor_.add(
        {"election", {"cluster"}, [this](unsigned) { return start_election(); }, election_config().enabled});
    supervisor_.add({"service", {}, [this](unsigned) { return start_service(); }});
    supervisor_.add({"scheduling",
                     {"cluster", "events", "service"},
                     [this](unsigned restarts) { return start_scheduling(restarts); },
                     false});
    supervisor_.add({"host", {}, [this](unsigned) { return start_host(); }, options_.spawn_host != nullptr});
    supervisor_.add({"heartbeat",
                     {"host"},
                     [this](unsigned) { return start_heartbeat(); },
                     options_.heartbeat.mode != HeartbeatOptions::Mode::off});
    supervisor_.add({"federation", {"events", "host"}, [this](unsigned) { return start_federation(); }, false});
    self_->send(self_, Tick{});
  }

  Handle::behavior_type behavior() {
    return {
        [this](Shutdown) {
          shutting_down_ = true;
          reconcile();
        },
        [this](Tick) { reconcile(); },
        [this](const Leadership& updates) {
          // If the Lease expired, stop leading first, even if it has already been acquired again.
          reconcile();
          if (phase_ != Phase::leading && updates.config) adopt_config(*updates.config);
          term_ends_ = updates.until;
          if (phase_ == Phase::leading) permit_writes();
          if (phase_ == Phase::standing_by && updates.standby) {
            environment_.ready = true;
            self_->send(cluster_, StandBy{});
          }
          reconcile();
        },
        [this](Hello& hello) -> caf::result<Welcome> { return self_->delegate(service_, std::move(hello)); },
        [this](GetConfig request) -> caf::result<ConfigInForce> { return self_->delegate(service_, request); },
        [this](ConfigChange& request) -> caf::result<ConfigInForce> {
          return self_->delegate(service_, std::move(request));
        },
        [this](const RestartScheduling& request) -> caf::result<void> {
          options_.scheduling.config = request.initial;
          config_ = request.config;
          restarts_awaited_.push_back(self_->make_response_promise());
          supervisor_.renew("scheduling");
          reconcile();
          return caf::delegated<void>{};
        },
        [this](KeepOnLease& request) -> caf::result<std::string> {
          if (!election_config().enabled) return std::string{};
          if (phase_ != Phase::leading || !supervisor_.is_running("election"))
            return std::string{"this troupe does not hold it"};
          return self_->delegate(election_, std::move(request));
        },
        [this](Inquiry& inquiry) -> caf::result<std::string> {
          if (!supervisor_.is_running("scheduling") || !environment_.ready)
            return caf::make_error(caf::sec::request_receiver_down);
          return self_->delegate(inspector_, std::move(inquiry));
        },
    };
  }

 private:
  enum class Phase : std::uint8_t {
    standing_by,
    leading,
    stopping_schedulers,
    draining,
    resigning,
    withdrawing,
    stopping
  };

  const ElectionConfig& election_config() const { return options_.scheduling.config->election; }

  void advance_phase(Instant now) {
    const bool should_lead = now < term_ends_ && !shutting_down_;
    if (phase_ == Phase::leading && !should_lead) {
      if (!shutting_down_) log::warn("lost the Lease; scheduling stops until it is won again");
      phase_ = Phase::stopping_schedulers;
      environment_.ready = false;
    } else if (phase_ == Phase::standing_by && should_lead) {
      if (election_config().enabled) log::info("leading as ", environment_.identity);
      phase_ = Phase::leading;
      if (cluster_) permit_writes();
    } else if (phase_ == Phase::standing_by && shutting_down_) {
      resign("election", election_, Phase::withdrawing);
    }
    if (phase_ == Phase::withdrawing) resign("heartbeat", heartbeat_, Phase::stopping);
  }

  void reconcile() {
    const auto now = self_->clock().now();
    advance_phase(now);
    environment_.instances.with([&](KnownInstances& all) { all.leads = phase_ == Phase::leading; });
    if (election_config().enabled) leader_gauge_(election_config().name).Set(phase_ == Phase::leading ? 1 : 0);

    supervisor_.want("scheduling", phase_ == Phase::leading && adoptions_ == 0);
    supervisor_.want("federation", phase_ == Phase::leading && options_.federation && !config_->dry_run);
    environment_.writes_until = phase_ == Phase::leading && !config_->dry_run ? term_ends_ : Instant::min();
    if (phase_ == Phase::stopping) supervisor_.want_none();
    const auto next = supervisor_.reconcile(now);
    if (supervisor_.is_running("scheduling") || supervisor_.is_stopped("scheduling")) {
      for (auto& promise : std::exchange(restarts_awaited_, {})) promise.deliver(caf::unit);
    }
    if (phase_ == Phase::stopping_schedulers && supervisor_.is_stopped("scheduling")) drain();
    if (phase_ == Phase::stopping && supervisor_.all_stopped()) self_->quit();
    alarm_.set(self_, phase_ == Phase::leading ? std::min(next, term_ends_) : next);
  }

  /// Scheduling does not start until the service has put the Lease's config in force.
  void adopt_config(const std::string& record) {
    ++adoptions_;
    const auto go_on = [this] {
      --adoptions_;
      reconcile();
    };
    self_->request(service_, drain_timeout, ConfigChange{ConfigChange::Source::lease, record})
        .then([go_on](const ConfigInForce&) { go_on(); }, [go_on](const caf::error&) { go_on(); });
  }

  void permit_writes() {
    if (!config_->dry_run) self_->send(cluster_, WritePermit{term_ends_});
  }

  /// Moves to phase `next` whether the request succeeds or fails.
  template <class Receiver, class Message>
  void ask_then(const Receiver& receiver, Message message, Phase next) {
    const auto go_on = [this, next] {
      phase_ = next;
      reconcile();
    };
    self_->request(receiver, drain_timeout, message).then(go_on, [go_on](const caf::error&) { go_on(); });
  }

  void drain() {
    phase_ = Phase::draining;
    ask_then(cluster_, StandDown{}, Phase::standing_by);
  }

  void resign(std::string_view group, const Resigner& actor, Phase next) {
    phase_ = supervisor_.is_running(group) ? Phase::resigning : next;
    if (phase_ == Phase::resigning) ask_then(actor, Resign{}, next);
  }

  std::vector<Supervisor::Child> start_host() {
    return {Supervisor::Child::of("host-adapter", host_ = options_.spawn_host(self_->system()))};
  }

  std::vector<Supervisor::Child> start_heartbeat() {
    return {Supervisor::Child::of(
        "heartbeat", heartbeat_ = spawn_heartbeat(self_->system(), environment_, options_.heartbeat, host_))};
  }

  std::vector<Supervisor::Child> start_cluster() {
    cluster_ = options_.spawn_cluster(self_->system());
    if (phase_ == Phase::leading) permit_writes();
    return {Supervisor::Child::of("cluster-adapter", cluster_)};
  }

  std::vector<Supervisor::Child> start_recorder() {
    recorder_ = spawn_recorder(self_->system(), environment_, cluster_);
    return {Supervisor::Child::of("event-recorder", recorder_)};
  }

  std::vector<Supervisor::Child> start_election() {
    election_ = spawn_election(self_->system(), environment_, election_config(), cluster_, LeadershipListener{self_});
    return {Supervisor::Child::of("leader-election", election_)};
  }

  std::vector<Supervisor::Child> start_federation() {
    return {Supervisor::Child::of(
        federation_name, spawn_federation(self_->system(), {&environment_, *options_.federation, host_, recorder_}))};
  }

  std::vector<Supervisor::Child> start_service() {
    service_ =
        spawn_scheduler_service(self_->system(), environment_, options_.scheduling, config_, RestartListener{self_});
    return {Supervisor::Child::of(scheduler_service_name, service_)};
  }

  std::vector<Supervisor::Child> start_scheduling(unsigned restarts) {
    if (restarts_awaited_.empty()) environment_.ready = false;
    auto& system = self_->system();
    SchedulingContext context{&environment_, options_.scheduling, ++epoch_, restarts};
    context.options.config = config_;
    BinderPeers peers{cluster_, spawn_dispatcher(system, context, cluster_), recorder_};
    std::vector children{Supervisor::Child::of("dispatcher", peers.dispatcher)};
    const auto& config = *config_;
    const ControllerContext controllers{&environment_, cluster_, recorder_, config.max_queue_retries};
    if (config.controllers.quota && !config.dry_run) {
      children.push_back(Supervisor::Child::of(
          "quota-controller", peers.quotas = spawn_quota_controller(system, controllers, options_.quota_decorators)));
      children.push_back(Supervisor::Child::of("quota-profile-controller",
                                               peers.profiles = spawn_profile_controller(system, controllers)));
    }
    if (config.controllers.queues && !config.dry_run) {
      children.push_back(
          Supervisor::Child::of(queue_controller_name, peers.queues = spawn_queue_controller(system, controllers)));
      children.push_back(Supervisor::Child::of(
          "pod-group-controller", peers.groups = spawn_group_controller(system, controllers, options_.group_status)));
    }
    const auto binder = spawn_binder(system, context, peers);
    children.push_back(Supervisor::Child::of("binder", binder));
    children.push_back(
        Supervisor::Child::of("inspector", inspector_ = spawn_inspector(system, context, peers.dispatcher)));
    if (!config.dry_run) self_->send(service_, StartSchedulers{epoch_, restarts, config_, peers.dispatcher, binder});
    return children;
  }

  Handle::pointer self_;
  Environment& environment_;
  ManagerOptions options_;
  /// The current config. The options keep the initial one.
  Shared<SchedulerConfig> config_;
  Supervisor supervisor_;
  GaugeMetric leader_gauge_;
  ClusterActor cluster_;
  RecorderActor recorder_;
  ElectionActor election_;
  ApiActor host_;
  HeartbeatActor heartbeat_;
  InspectorActor inspector_;
  SchedulerServiceActor service_;
  std::vector<caf::response_promise> restarts_awaited_;
  Phase phase_ = Phase::standing_by;
  Instant term_ends_;
  Epoch epoch_ = 0;
  unsigned adoptions_ = 0;
  bool shutting_down_ = false;
  Alarm alarm_;
};

}  // namespace

ManagerActor spawn_manager(caf::actor_system& system, Environment& environment, ManagerOptions options) {
  return spawn_state<Manager>(system, &environment, std::move(options));
}

}  // namespace troupe
