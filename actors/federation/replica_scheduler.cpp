#include "actors/federation/federation.hpp"
#include "core/federation/replicas.hpp"
#include "core/model/errors.hpp"
#include "runtime/child.hpp"

namespace troupe {
namespace {

constexpr EventType invalid_preference{"Warning", "InvalidPreference", "Reading"};

/// Watches ReplicaSchedulingPreferences, and passes each object that has one to the plugin for its kind.
class ReplicaScheduler {
 public:
  using Handle = KindSchedulerActor;

  ReplicaScheduler(Handle::pointer self, FederationContext context) : self_{self}, context_{std::move(context)} {
    self_->set_down_handler([this](caf::down_msg& down) {
      for (auto& [name, plugin] : plugins_) {
        if (plugin.actor->is(down.source)) start(plugin, plugin.restarts + 1);
      }
    });
    self_->send(context_.host, WatchObjects{0, ObjectListener{self_}, kubefed::preferences.path()});
  }

  Handle::behavior_type behavior() {
    return {
        [this](const SetPlugin& request) {
          plugins_.erase(request.type_config);
          if (!request.propagator) return;
          auto& plugin = plugins_[request.type_config];
          plugin.kind = request.federated_kind;
          plugin.propagator = request.propagator;
          start(plugin, 0);
        },
        [this](PlanRequest& review) -> caf::result<PlanResult> {
          const auto key = key_in(*review.target);
          const auto plugin =
              std::ranges::find(plugins_, review.federated_kind, [](const auto& entry) { return entry.second.kind; });
          if (plugin == plugins_.end() || !preferences_.is_listed())
            return PlanResult{.is_decided = false, .needs_recheck = true};
          const auto* preference = preferences_.find(key);
          if (!preference || faults_.contains(key) || part(**preference, "spec", "targetKind") != review.federated_kind)
            return PlanResult{};
          review.preference = *preference;
          return self_->delegate(plugin->second.actor->handle(), std::move(review));
        },
        [this](const ObjectEvents& events) {
          const bool was_listed = preferences_.is_listed();
          const auto keys = preferences_.apply(events);
          for (const auto& key : keys) check(key);
          for (const auto& key : was_listed || !preferences_.is_listed() ? keys : std::vector<std::string>{""}) {
            for (const auto& [name, plugin] : plugins_) self_->send(plugin.propagator, RequeueObject{key});
          }
        },
    };
  }

 private:
  struct Plugin {
    std::string kind;
    PropagatorActor propagator;
    std::optional<Child<PluginActor>> actor;
    unsigned restarts = 0;
  };

  void start(Plugin& plugin, unsigned restarts) {
    plugin.restarts = restarts;
    plugin.actor.emplace(self_, *context_.environment,
                         ActorInfo{plugin.kind, "plugin", kubefed::preferences.kind, restarts},
                         spawn_replica_plugin(self_->system(), *context_.environment));
  }

  void check(const std::string& key) {
    const auto* preference = preferences_.find(key);
    try {
      if (preference) preference_in(**preference);
      faults_.erase(key);
    } catch (const InputError& error) {
      if (std::exchange(faults_[key], error.what()) != faults_[key])
        self_->send(context_.recorder, RecordEvents{{event_on(**preference, invalid_preference, error.what())}});
    }
  }

  Handle::pointer self_;
  FederationContext context_;
  Store preferences_;
  /// The error in each invalid preference, by key.
  std::map<std::string, std::string> faults_;
  /// By FederatedTypeConfig name.
  std::map<std::string, Plugin> plugins_;
};

}  // namespace

KindSchedulerActor spawn_replica_scheduler(caf::actor_system& system, const FederationContext& context) {
  return spawn_state<ReplicaScheduler>(system, context);
}

}  // namespace troupe
