#include "actors/control/control.hpp"
#include "runtime/actor.hpp"
#include "runtime/jitter.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

/// Standbys poll this often, so that a released Lease is acquired without waiting for a whole retry period.
constexpr Duration standby_poll_every = 500ms;

/// Leader election: tries to acquire or renew the Lease every retry period.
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

  Election(const Election&) = delete;
  Election& operator=(const Election&) = delete;
  // CAF sends no error for a dropped promise, so the requester would wait for ever.
  ~Election() {
    while (!records_.empty()) answer_first("the leader election has stopped");
  }

  Handle::behavior_type behavior() {
    return {
        [this](Resign) -> caf::result<void> {
          resignation_ = self_->make_response_promise();
          resigning_ = true;
          if (!in_round_) resign();
          return caf::delegated<void>{};
        },
        [this](KeepOnLease& request) {
          auto promise = self_->make_response_promise<std::string>();
          records_.emplace_back(std::move(request.record), promise);
          if (!in_round_ && !resigning_) play_round();
          return promise;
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
    // Short enough that one hung request leaves time for another before the renew deadline.
    const auto timeout = config_.renew_deadline / 2;
    call(std::nullopt, timeout, [=, this](const LeaseReply& read) {
      const auto now = self_->clock().now();
      auto bid =
          read.error.empty() ? elector_.try_acquire_or_renew(read.lease, now, environment_.date(now)) : std::nullopt;
      if (!bid || !elector_.leads(now)) {
        while (!records_.empty()) answer_first(read.error.empty() ? "this troupe does not hold it" : read.error);
      }
      if (!bid) {
        end_round(read);
        return;
      }
      // A write reported as failed may have been applied, so the leader keeps its own config over the one it read.
      if (!elector_.leads(now) || !record_) record_ = bid->config;
      const bool takes_record = !records_.empty();
      bid->config = takes_record ? records_.front().first : *record_;
      call(std::move(bid), timeout, [=, this](const LeaseReply& written) {
        if (written.error.empty()) elector_.won(began);
        if (written.lease) record_ = written.lease->config;
        if (takes_record) answer_first(written.error);
        end_round(written);
      });
    });
  }

  void answer_first(const std::string& error) {
    records_.front().second.deliver(error);
    records_.pop_front();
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
    self_->send(listener_, Leadership{elector_.term_ends(), standby,
                                      last.lease ? std::optional{last.lease->config} : std::nullopt});
    next_round_ = records_.empty() ? now + jitter_(config_.retry_period, 0.2) : now;
    if (standby) next_round_ = std::min({next_round_, elector_.rival_expires(), now + standby_poll_every});
    alarm_.set(self_, next_round_);
  }

  void resign() {
    constexpr auto timeout = 2s;
    while (!records_.empty()) answer_first("troupe is stopping");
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
  /// The config on the Lease, and the configs that wait to be written to it.
  std::optional<std::string> record_;
  std::deque<std::pair<std::string, caf::typed_response_promise<std::string>>> records_;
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
