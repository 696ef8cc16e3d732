#include "actors/federation/federation.hpp"
#include "core/federation/copy_syncer.hpp"
#include "core/model/errors.hpp"
#include "runtime/child.hpp"
#include "runtime/log.hpp"
#include "runtime/work_queue.hpp"

namespace troupe {
namespace {

/// A way to schedule federated objects. A new one needs an entry below, and an actor.
struct SchedulingKind {
  std::string_view name;
  KindSchedulerActor (*spawn)(caf::actor_system&, const FederationContext&);
};

constexpr SchedulingKind replica_scheduling{"ReplicaSchedulingPreference", spawn_replica_scheduler};

/// By FederatedTypeConfig name.
const std::map<std::string, const SchedulingKind*> scheduling_registry{{"deployments.apps", &replica_scheduling},
                                                                       {"replicasets.apps", &replica_scheduling}};

constexpr std::string_view upstream_finalizer = "core.kubefed.io/federated-type-config";
constexpr EventType invalid_type_config{"Warning", "InvalidTypeConfig", "Reading"};

/// Watches FederatedTypeConfigs, and runs a propagator for each enabled one. Those in `scheduling_registry` also get a
/// plugin, under one scheduler for each SchedulingKind.
class SchedulingManager {
 public:
  using Handle = SchedulingManagerActor;

  SchedulingManager(Handle::pointer self, FederationContext context) : self_{self}, context_{std::move(context)} {
    self_->set_down_handler([this](caf::down_msg& down) { restart(down.source); });
    self_->send(context_.host, WatchObjects{0, ObjectListener{self_}, kubefed::type_configs.path(context_.options.ns)});
  }

  Handle::behavior_type behavior() {
    return {
        [this](const MemberList& roll) {
          roll_ = roll;
          for (const auto& [name, running] : running_) self_->send(running.propagator->handle(), roll);
        },
        [this](const ObjectEvents& events) {
          const auto keys = configs_.apply(events);
          for (const auto& key : keys) names_.wake(key.substr(key.find('/') + 1), now());
          if (std::ranges::count(keys, key_for(namespaces_config)) > 0) {
            for (const auto& [name, running] : running_) names_.wake(name, now());
          }
          work();
        },
        [this](Tick) { work(); },
    };
  }

 private:
  struct Running {
    PropagatorConfig charter;
    std::optional<Child<PropagatorActor>> propagator;
  };

  Instant now() const { return self_->clock().now(); }
  std::string key_for(std::string_view name) const { return cat(context_.options.ns, "/", name); }

  void work() {
    while (const auto name = names_.take(now())) {
      const auto* config = configs_.find(key_for(*name));
      if (config && is_enabled(**config)) {
        enable(*name, **config);
      } else {
        stop(*name);
      }
      config ? write_back(*name, **config) : names_.done(*name, now());
    }
    alarm_.set(self_, names_.next_due());
  }

  void enable(const std::string& name, const Tree& config) {
    try {
      start(name, TypeConfig::of(config));
      faults_.erase(name);
    } catch (const InputError& error) {
      if (std::exchange(faults_[name], error.what()) == faults_[name]) return;
      log::warn("FederatedTypeConfig ", name, ": ", error.what());
      self_->send(context_.recorder, RecordEvents{{event_on(config, invalid_type_config, error.what())}});
    }
  }

  std::optional<ApiType> federated_namespaces() const {
    const auto* config = configs_.find(key_for(namespaces_config));
    try {
      return config ? std::optional{TypeConfig::of(**config).federated} : std::nullopt;
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  void start(const std::string& name, const TypeConfig& type) {
    const auto registered = scheduling_registry.find(name);
    const auto* kind = registered == scheduling_registry.end() ? nullptr : registered->second;
    const std::string parent{scheduling_manager_name};
    if (kind && !schedulers_.contains(kind))
      schedulers_.try_emplace(
          kind, self_, *context_.environment,
          ActorInfo{std::string{kind->name}, "kind-scheduler", parent, restarts_[std::string{kind->name}]},
          kind->spawn(self_->system(), context_));
    const PropagatorConfig charter{type, type.target.namespaced ? federated_namespaces() : std::nullopt,
                                   kind ? PluginActor{schedulers_.at(kind).handle()} : PluginActor{}};
    auto& running = running_[name];
    if (running.propagator && running.charter == charter) return;
    running.charter = charter;
    running.propagator.emplace(self_, *context_.environment,
                               ActorInfo{"propagator/" + name, "propagator", parent, restarts_[name]},
                               spawn_propagator(self_->system(), context_, charter));
    if (kind)
      self_->send(schedulers_.at(kind).handle(), SetPlugin{name, type.federated.kind, running.propagator->handle()});
    if (roll_) self_->send(running.propagator->handle(), *roll_);
  }

  void stop(const std::string& name) {
    faults_.erase(name);
    const auto registered = scheduling_registry.find(name);
    if (running_.erase(name) == 0 || registered == scheduling_registry.end() ||
        !schedulers_.contains(registered->second))
      return;
    const auto* kind = registered->second;
    self_->send(schedulers_.at(kind).handle(), SetPlugin{name});
    if (std::ranges::none_of(scheduling_registry,
                             [&](const auto& entry) { return entry.second == kind && running_.contains(entry.first); }))
      schedulers_.erase(kind);
  }

  void restart(const caf::actor_addr& ended) {
    std::vector<std::string> names;
    for (const auto& [name, running] : running_) {
      if (running.propagator->is(ended) || (running.charter.scheduler && running.charter.scheduler.address() == ended))
        names.push_back(name);
    }
    for (const auto& [kind, scheduler] : schedulers_) restarts_[std::string{kind->name}] += scheduler.is(ended) ? 1 : 0;
    for (const auto& name : names) {
      log::error("an actor of the type config ", name, " ended unexpectedly; restarting");
      stop(name);
      names_.wake(name, now() + doubling_delay(100ms, longest_federation_retry, ++restarts_[name]));
    }
    work();
  }

  void write_back(const std::string& name, const Tree& config) {
    const auto running = running_.find(name);
    const Tree status{{"observedGeneration", part(config, "metadata", "generation")},
                      {"statusController", "NotRunning"},
                      {"propagationController",
                       running != running_.end() && running->second.charter.propagates() ? "Running" : "NotRunning"}};
    ApiCall call{"PATCH", kubefed::type_configs.path_of(key_for(name), "status"), {}, Tree{{"status", status}}};
    if (is_being_deleted(config) && has_finalizer(config, upstream_finalizer)) {
      call = {"PATCH",
              kubefed::type_configs.path_of(key_for(name)),
              {},
              finalizer_patch(config, upstream_finalizer, false)};
    } else if (part(config, "status") == status) {
      names_.done(name, now());
      return;
    }
    call_api(self_, context_.host, std::move(call), [this, name](const ApiReply& reply) {
      // A conflict needs no retry: the watch delivers the newer object.
      if (reply.ok() || reply.status == 404 || reply.status == 409) {
        names_.done(name, now());
      } else {
        log::warn("cannot write to FederatedTypeConfig ", name, ": ", reply.error);
        names_.retry(name, now());
      }
      work();
    });
  }

  Handle::pointer self_;
  FederationContext context_;
  Store configs_;
  std::optional<MemberList> roll_;
  std::map<const SchedulingKind*, Child<KindSchedulerActor>> schedulers_;
  // All by FederatedTypeConfig name.
  std::map<std::string, Running> running_;
  std::map<std::string, std::string> faults_;
  std::map<std::string, unsigned> restarts_;
  WorkQueue<std::string> names_{{first_federation_retry, longest_federation_retry}};
  Alarm alarm_;
};

}  // namespace

SchedulingManagerActor spawn_scheduling_manager(caf::actor_system& system, const FederationContext& context) {
  return spawn_state<SchedulingManager>(system, context);
}

}  // namespace troupe
