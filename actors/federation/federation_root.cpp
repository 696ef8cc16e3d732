#include "actors/federation/federation.hpp"
#include "core/election/lease_observer.hpp"
#include "runtime/actor.hpp"
#include "runtime/log.hpp"
#include "runtime/supervisor.hpp"

namespace troupe {
namespace {

constexpr Duration crd_poll_every = 5s;

bool serves(const ApiReply& group, const ApiType& type) {
  return std::ranges::any_of(items_at(*group.body, "resources"),
                             [&](const Tree& each) { return part(each, "name") == type.plural; });
}

/// Runs federation while its CRDs are installed and KubeFed's own controller manager is not running.
class Federation {
 public:
  using Handle = FederationActor;

  Federation(Handle::pointer self, FederationContext context)
      : self_{self},
        context_{std::move(context)},
        supervisor_{*self, std::string{federation_name}, *context_.environment} {
    self_->set_down_handler([this](caf::down_msg& down) {
      supervisor_.child_ended(down.source, self_->clock().now());
      work();
    });
    supervisor_.add({"controllers", {}, [this](unsigned) { return start_controllers(); }, false});
    self_->send(self_, Tick{});
  }

  Handle::behavior_type behavior() {
    return {[this](Tick) { work(); }};
  }

 private:
  std::vector<Supervisor::Child> start_controllers() {
    log::info("federation is on, in the namespace ", context_.options.ns);
    const auto manager = spawn_scheduling_manager(self_->system(), context_);
    return {Supervisor::Child::of(scheduling_manager_name, manager),
            Supervisor::Child::of(member_controller_name, spawn_member_controller(self_->system(), context_, manager))};
  }

  void work() {
    const auto now = self_->clock().now();
    const auto next = supervisor_.reconcile(now);
    if (now >= next_poll_) {
      next_poll_ = never;
      poll();
    }
    alarm_.set(self_, std::min(next, next_poll_));
  }

  /// Discovers the API group, and calls `then` on success. A 404 turns federation off, and other errors change nothing.
  template <class Then>
  void ask_for_group(const ApiType& type, const Then& then) {
    call_api(self_, context_.host, {.path = {"apis", type.group, type.version}, .is_probe = true},
             [this, then](const ApiReply& reply) {
               reply.ok() ? then(reply) : end_poll(reply.status == 404 ? std::optional{false} : std::nullopt);
             });
  }

  void poll() {
    ask_for_group(kubefed::clusters, [this](const ApiReply& core) {
      ask_for_group(kubefed::preferences, [this, core](const ApiReply& scheduling) {
        const bool is_installed = serves(core, kubefed::clusters) && serves(core, kubefed::type_configs) &&
                                  serves(scheduling, kubefed::preferences);
        is_installed&& context_.options.yields ? look_for_kubefed() : end_poll(is_installed);
      });
    });
  }

  /// KubeFed's leader election lock is an annotation on a ConfigMap.
  void look_for_kubefed() {
    const ApiType config_maps{"", "v1", "ConfigMap", "configmaps"};
    const auto lock = context_.options.ns + "/kubefed-controller-manager";
    call_api(self_, context_.host, {.path = config_maps.path_of(lock), .is_probe = true},
             [this, lock](const ApiReply& reply) {
               // Warn only at the second 403 in a row, since a restarting API server briefly forbids everything.
               refusals_ = reply.status == 403 ? refusals_ + 1 : 0;
               if (refusals_ == 2) {
                 log::warn("troupe may not get the ConfigMap ", lock,
                           ", so it cannot tell whether KubeFed is running, and does not take over federation; "
                           "--controllers='*,federation' overrides this");
               }
               if (!reply.ok() && reply.status != 404) {
                 end_poll(std::nullopt);
                 return;
               }
               const bool is_alive = is_held(*reply.body);
               if (!std::exchange(stands_back_, is_alive) && is_alive) {
                 log::warn(
                     "KubeFed's controller manager holds its lock, so troupe leaves federation to it; "
                     "--controllers='*,federation' overrides this");
               }
               end_poll(!is_alive);
             });
  }

  bool is_held(const Tree& config_map) {
    const auto shallow = [](int depth, Tree::parse_event_t, const Tree&) { return depth < 2; };
    const auto record =
        Tree::parse(text_at(part(config_map, "metadata", "annotations"), "control-plane.alpha.kubernetes.io/leader"),
                    shallow, false);
    const auto seconds = std::clamp<std::int64_t>(number_at(record, "leaseDurationSeconds").value_or(0), 0, INT32_MAX);
    const auto now = self_->clock().now();
    return rival_.is_live(text_at(record, "holderIdentity"),
                          parse_time(text_at(record, "renewTime")).value_or(WallTime{}), std::chrono::seconds{seconds},
                          now, context_.environment->date(now));
  }

  void end_poll(std::optional<bool> is_wanted) {
    if (is_wanted) supervisor_.want("controllers", *is_wanted);
    next_poll_ = self_->clock().now() + crd_poll_every;
    work();
  }

  Handle::pointer self_;
  FederationContext context_;
  Supervisor supervisor_;
  LeaseObserver rival_;
  bool stands_back_ = false;
  int refusals_ = 0;
  Instant next_poll_ = Instant::min();
  Alarm alarm_;
};

}  // namespace

FederationActor spawn_federation(caf::actor_system& system, const FederationContext& context) {
  return spawn_state<Federation>(system, context);
}

}  // namespace troupe
