#include "actors/control/control.hpp"
#include "runtime/actor.hpp"
#include "runtime/jitter.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

/// A Lease that is handed over must not lie idle for a whole retry period.
constexpr Duration standby_poll_every = 500ms;

/// Plays one round of read, bid and write every retry period.
class Election {
 public:
  using Handle = ElectionActor;

  Election(Handle::pointer self, Environment* environment, ElectionConfig config, ClusterActor cluster,
           LeadershipListener listener)
      : self_{self},
        environment_{*environment},
        config_{std::move(config)},
        cluster_{std::move(cluster)},
        listener_{std::move(listener)},
        elector_{config_, environment->identity},
        jitter_{environment->seed} {
    self_->send(self_, Tick{});
  }

  Handle::behavior_type behavior() {
    return {
        [this](Resign) -> caf::result<void> {
          resignation_ = self_->make_response_promise();
          resigning_ = true;
          if (!in_round_) resign();
          return caf::delegated<void>{};
        },
        [this](Tick) {
          if (in_round_ || resigning_) return;
          if (self_->clock().now() >= next_round_) {
            play_round();
          } else {
            alarm_.set(self_, next_round_);
          }
        },
    };
  }

 private:
  void call(std::optional<Lease> write, Duration timeout, const std::function<void(const LeaseReply&)>& then) {
    self_->request(cluster_, caf::infinite, LeaseCall{config_.ns, config_.name, std::move(write), timeout})
        .then([then](const LeaseReply& reply) { then(reply); },
              [then](const caf::error&) { then({.error = "the cluster adapter has stopped"}); });
  }

  void play_round() {
    in_round_ = true;
    const auto began = self_->clock().now();
    // Short enough that one hung request leaves time for another within the term.
    const auto timeout = config_.renew_deadline / 2;
    call(std::nullopt, timeout, [=, this](const LeaseReply& read) {
      const auto now = self_->clock().now();
      auto bid = read.error.empty() ? elector_.bid(read.lease, now, environment_.date(now)) : std::nullopt;
      if (!bid) {
        end_round(read);
        return;
      }
      call(std::move(bid), timeout, [=, this](const LeaseReply& written) {
        if (written.error.empty()) elector_.won(began);
        end_round(written);
      });
    });
  }

  void end_round(const LeaseReply& last) {
    in_round_ = false;
    if (resigning_) {
      resign();
      return;
    }
    const auto now = self_->clock().now();
    const bool standby = last.lease && last.lease->holder != environment_.identity;
    const auto lease = cat("the Lease ", config_.ns, "/", config_.name);
    if (!last.error.empty()) log::warn("cannot take or renew ", lease, ": ", last.error);
    if (standby && std::exchange(rival_, last.lease->holder) != last.lease->holder)
      log::info("standing by: ", rival_, " holds ", lease);
    if (last.lease) environment_.instances.with([&](KnownInstances& all) { all.holder = last.lease->holder; });
    self_->send(listener_, Leadership{elector_.term_ends(), standby});
    next_round_ = now + jitter_(config_.retry_period, 0.2);
    if (standby) next_round_ = std::min({next_round_, elector_.rival_expires(), now + standby_poll_every});
    alarm_.set(self_, next_round_);
  }

  void resign() {
    constexpr auto timeout = 2s;
    const auto finish = [this](const LeaseReply&) { resignation_.deliver(caf::unit); };
    if (!elector_.leads(self_->clock().now())) {
      finish({});
      return;
    }
    call(std::nullopt, timeout, [=, this](const LeaseReply& read) {
      if (auto release = elector_.resign(read.lease, environment_.date(self_->clock().now()))) {
        call(std::move(release), timeout, finish);
      } else {
        finish(read);
      }
    });
  }

  Handle::pointer self_;
  Environment& environment_;
  ElectionConfig config_;
  ClusterActor cluster_;
  LeadershipListener listener_;
  Elector elector_;
  Jitter jitter_;
  std::string rival_;
  Instant next_round_ = Instant::min();
  bool in_round_ = false;
  bool resigning_ = false;
  caf::response_promise resignation_;
  Alarm alarm_;
};

}  // namespace

ElectionActor spawn_election(caf::actor_system& system, Environment& environment, const ElectionConfig& config,
                             const ClusterActor& cluster, const LeadershipListener& listener) {
  return spawn_state<Election>(system, &environment, config, cluster, listener);
}

}  // namespace troupe
