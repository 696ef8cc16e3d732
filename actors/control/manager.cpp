#include "actors/control/control.hpp"
#include "runtime/actor.hpp"
#include "runtime/log.hpp"
#include "runtime/supervisor.hpp"

namespace troupe {
namespace {

constexpr std::string_view manager_name = "manager";
constexpr Duration drain_timeout = 10s;

/// Custom kinds that limit where or when pods run, and that troupe does not enforce.
struct ForeignApi {
  std::string_view group_version;
  std::string_view resource;
};

constexpr std::array foreign_apis{ForeignApi{"scheduling.volcano.sh/v1beta1", "podgroups"},
                                  ForeignApi{"scheduling.x-k8s.io/v1alpha1", "podgroups"},
                                  ForeignApi{"scheduling.sigs.k8s.io/v1alpha1", "elasticquotas"}};

template <class Handle>
Supervisor::Child child(std::string_view name, const Handle& handle) {
  return {std::string{name}, std::string{name}, caf::actor_cast<caf::actor>(handle)};
}

/// The root of the tree. Scheduling runs only while this process leads.
class Manager {
 public:
  using Handle = ManagerActor;

  Manager(Handle::pointer self, Environment* environment, ManagerOptions options)
      : self_{self},
        environment_{*environment},
        options_{std::move(options)},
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
    supervisor_.add(
        {"scheduling", {"cluster", "events"}, [this](unsigned restarts) { return start_scheduling(restarts); }, false});
    self_->send(self_, Tick{});
  }

  Handle::behavior_type behavior() {
    return {
        [this](Shutdown) {
          shutting_down_ = true;
          reconcile();
        },
        [this](Tick) { reconcile(); },
        [this](const Leadership& news) {
          // A term that ran out is over, even if the next one begins before this actor has noticed.
          reconcile();
          term_ends_ = news.until;
          if (phase_ == Phase::leading) self_->send(cluster_, WritePermit{term_ends_});
          if (phase_ == Phase::standing_by && news.standby) environment_.ready = true;
          reconcile();
        },
        [](const ApiResources& api) {
          for (const auto& [group_version, resource] : foreign_apis) {
            if (group_version != api.group_version || std::ranges::count(api.resources, resource) == 0) continue;
            log::warn("the cluster has ", resource, " of ", group_version, ", which troupe does not enforce");
          }
        },
    };
  }

 private:
  enum class Phase : std::uint8_t { standing_by, leading, stopping_schedulers, draining, resigning, stopping };

  const ElectionConfig& election_config() const { return options_.scheduling.config->election; }

  void reconcile() {
    const auto now = self_->clock().now();
    const bool should_lead = now < term_ends_ && !shutting_down_;
    if (phase_ == Phase::leading && !should_lead) {
      if (!shutting_down_) log::warn("lost the Lease; scheduling stops until it is won again");
      phase_ = Phase::stopping_schedulers;
      environment_.ready = false;
    } else if (phase_ == Phase::standing_by && should_lead) {
      if (election_config().enabled) log::info("leading as ", environment_.identity);
      phase_ = Phase::leading;
      if (cluster_) self_->send(cluster_, WritePermit{term_ends_});
    } else if (phase_ == Phase::standing_by && shutting_down_) {
      resign();
    }
    if (election_config().enabled) leader_gauge_(election_config().name).Set(phase_ == Phase::leading ? 1 : 0);

    supervisor_.want("scheduling", phase_ == Phase::leading);
    if (phase_ == Phase::stopping) supervisor_.want_none();
    const auto next = supervisor_.reconcile(now);
    if (phase_ == Phase::stopping_schedulers && supervisor_.is_stopped("scheduling")) drain();
    if (phase_ == Phase::stopping && supervisor_.all_stopped()) self_->quit();
    alarm_.set(self_, phase_ == Phase::leading ? std::min(next, term_ends_) : next);
  }

  /// Goes on to `next` however the request ends.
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

  void resign() {
    phase_ = supervisor_.is_running("election") ? Phase::resigning : Phase::stopping;
    if (phase_ == Phase::resigning) ask_then(election_, Resign{}, Phase::stopping);
  }

  std::vector<Supervisor::Child> start_cluster() {
    cluster_ = options_.spawn_cluster(self_->system());
    if (phase_ == Phase::leading) self_->send(cluster_, WritePermit{term_ends_});
    for (const auto& api : foreign_apis)
      self_->send(cluster_, FollowApi{std::string{api.group_version}, ApiListener{self_}});
    return {child("cluster-adapter", cluster_)};
  }

  std::vector<Supervisor::Child> start_recorder() {
    recorder_ = spawn_recorder(self_->system(), environment_, cluster_);
    return {child("event-recorder", recorder_)};
  }

  std::vector<Supervisor::Child> start_election() {
    election_ = spawn_election(self_->system(), environment_, election_config(), cluster_, LeadershipListener{self_});
    return {child("leader-election", election_)};
  }

  std::vector<Supervisor::Child> start_scheduling(unsigned restarts) {
    environment_.ready = false;
    auto& system = self_->system();
    const SchedulingContext context{&environment_, options_.scheduling, ++epoch_, restarts};
    const auto dispatcher = spawn_dispatcher(system, context, cluster_);
    const auto binder = spawn_binder(system, context, cluster_, dispatcher, recorder_);
    const auto service = spawn_scheduler_service(system, context, dispatcher, binder);
    return {child("dispatcher", dispatcher), child("binder", binder), child(scheduler_service_name, service)};
  }

  Handle::pointer self_;
  Environment& environment_;
  ManagerOptions options_;
  Supervisor supervisor_;
  GaugeMetric leader_gauge_;
  ClusterActor cluster_;
  RecorderActor recorder_;
  ElectionActor election_;
  Phase phase_ = Phase::standing_by;
  Instant term_ends_;
  Epoch epoch_ = 0;
  bool shutting_down_ = false;
  Alarm alarm_;
};

}  // namespace

ManagerActor spawn_manager(caf::actor_system& system, Environment& environment, ManagerOptions options) {
  return spawn_state<Manager>(system, &environment, std::move(options));
}

}  // namespace troupe
