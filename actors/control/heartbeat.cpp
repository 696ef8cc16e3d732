#include "actors/api_calls.hpp"
#include "actors/control/control.hpp"
#include "core/election/heartbeat_tracker.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

constexpr int most_heartbeat_tries = 5;
constexpr Duration heartbeat_retry_pause = 100ms;
constexpr Duration heartbeat_timeout = 5s;
constexpr Duration scheduler_crd_poll_every = 5s;

/// Creates and renews this process's Scheduler object, while that CRD is installed.
class Heartbeat {
 public:
  using Handle = HeartbeatActor;

  Heartbeat(Handle::pointer self, Environment* environment, HeartbeatOptions options, ApiActor host)
      : self_{self},
        environment_{*environment},
        options_{options},
        host_{std::move(host)},
        name_{instance_name_in(environment->identity)} {
    self_->send(self_, Tick{});
  }

  Handle::behavior_type behavior() {
    return {
        [this](Resign) -> caf::result<void> {
          resignation_ = self_->make_response_promise();
          is_resigning_ = true;
          work();
          return caf::delegated<void>{};
        },
        [this](Tick) { work(); },
        [this](const ObjectEvents& events) {
          if (!is_installed_) return;
          schedulers_.apply(events);
          has_looked_round_ = true;
          count_others();
          work();
        },
    };
  }

 private:
  Instant now() const { return self_->clock().now(); }

  template <class Then>
  void call(std::string_view method, std::vector<std::string> path, Tree body, Then then) {
    is_busy_ = true;
    call_api(self_, host_, {method, std::move(path), {}, std::move(body), heartbeat_timeout, true, false},
             [this, then](const ApiReply& reply) {
               is_busy_ = false;
               then(reply);
               work();
             });
  }

  void work() {
    if (is_busy_) return;
    const bool is_due = now() >= next_ && (has_looked_round_ || !is_installed_);
    if (is_due) count_others();
    if (holds_object_ && (is_resigning_ || stands_back_)) {
      withdraw();
    } else if (is_resigning_) {
      if (resignation_.pending()) resignation_.deliver(caf::unit);
    } else if (is_due) {
      is_installed_ && !stands_back_ ? renew() : look_for_crd();
    } else if (now() < next_) {
      alarm_.set(self_, next_);
    }
  }

  void look_for_crd() {
    call("GET", {"apis", scheduler_objects.group, scheduler_objects.version}, {}, [this](const ApiReply& reply) {
      const bool is_served = std::ranges::any_of(items_at(*reply.body, "resources"), [](const Tree& each) {
        return part(each, "name") == scheduler_objects.plural;
      });
      next_ = is_served && !is_installed_ ? now() : now() + std::min(options_.interval, scheduler_crd_poll_every);
      if (reply.ok() || reply.status == 404) follow(is_served);
      // Delete our object if an earlier run left it behind, or an earlier delete failed.
      if (const auto* own = schedulers_.find(name_); own && stands_back_) holds_object_ = is_kept_by_troupe(**own);
    });
  }

  void follow(bool is_installed) {
    if (std::exchange(is_installed_, is_installed) == is_installed) return;
    schedulers_ = {};
    has_looked_round_ = holds_object_ = false;
    self_->send(host_, WatchObjects{0, ObjectListener{self_},
                                    is_installed ? scheduler_objects.path() : std::vector<std::string>{}});
  }

  void count_others() {
    auto [stranger, members, dead] = roll_call_.count(schedulers_, name_, now(), environment_.date(now()));
    environment_.instances.with([&](KnownInstances& all) { all.beating = std::move(members); });
    if (!std::exchange(stands_back_, options_.mode == HeartbeatOptions::Mode::automatic && !stranger.empty()) &&
        stands_back_)
      log::warn(
          "the Scheduler ", stranger,
          " is alive and not troupe's, so troupe keeps none: Gödel would hand it pods; --heartbeat=on overrides this");
    if (now() >= environment_.writes_until.load() || now() < next_sweep_) return;
    next_sweep_ = now() + options_.interval;
    for (const auto& object : dead) {
      const Tree unchanged{{"preconditions", {{"resourceVersion", part(*object, "metadata", "resourceVersion")}}}};
      call_api(self_, host_, {"DELETE", scheduler_objects.path_of(name_in(*object)), {}, unchanged},
               [](const ApiReply&) {});
    }
  }

  void renew() {
    call("GET", scheduler_objects.path_of(name_), {}, [this](const ApiReply& found) {
      if (found.status != 404) {
        stamp(found);
        return;
      }
      holds_object_ = true;
      call(
          "POST", scheduler_objects.path(),
          scheduler_object(name_, environment_.instances.with([](const KnownInstances& all) { return all.is_worker; })),
          [this](const ApiReply& created) {
            // A 404 on create means that the CRD is gone.
            created.status == 404 ? follow(false) : stamp(created);
            if (created.status == 404) next_ = now() + heartbeat_retry_pause;
          });
    });
  }

  void stamp(const ApiReply& object) {
    if (!object.ok()) {
      end_try(object);
      return;
    }
    holds_object_ = is_kept_by_troupe(*object.body);
    const Tree patch{{"status", {{"lastUpdateTime", format_time(environment_.date(now()))}}}};
    call("PATCH", scheduler_objects.path_of(name_, "status"), patch, [this](const ApiReply& reply) { end_try(reply); });
  }

  void end_try(const ApiReply& reply) {
    if (!reply.ok() && ++tries_ < most_heartbeat_tries) {
      next_ = now() + heartbeat_retry_pause;
      return;
    }
    if (!reply.ok()) log::warn("cannot renew the Scheduler ", name_, ": ", reply.error);
    tries_ = 0;
    next_ = now() + options_.interval;
  }

  void withdraw() {
    holds_object_ = false;
    call("DELETE", scheduler_objects.path_of(name_), {}, [this](const ApiReply& reply) {
      if (!reply.ok() && reply.status != 404) log::warn("cannot delete the Scheduler ", name_, ": ", reply.error);
    });
  }

  Handle::pointer self_;
  Environment& environment_;
  HeartbeatOptions options_;
  ApiActor host_;
  std::string name_;
  Store schedulers_;
  HeartbeatTracker roll_call_;
  bool is_installed_ = false;
  /// The first list of Scheduler objects has finished or failed.
  bool has_looked_round_ = false;
  bool stands_back_ = false;
  bool holds_object_ = false;
  bool is_busy_ = false;
  bool is_resigning_ = false;
  int tries_ = 0;
  Instant next_ = Instant::min();
  Instant next_sweep_ = Instant::min();
  caf::response_promise resignation_;
  Alarm alarm_;
};

}  // namespace

HeartbeatActor spawn_heartbeat(caf::actor_system& system, Environment& environment, const HeartbeatOptions& options,
                               const ApiActor& host) {
  return spawn_state<Heartbeat>(system, &environment, options, host);
}

}  // namespace troupe
