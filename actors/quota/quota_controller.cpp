#include "actors/quota/quota.hpp"
#include "actors/quota/quota_gauges.hpp"
#include "runtime/actor.hpp"
#include "runtime/jitter.hpp"
#include "runtime/log.hpp"
#include "runtime/work_queue.hpp"

namespace troupe {
namespace {

constexpr std::size_t quota_writes_in_flight = 8;

/// Retry delays after a conflict or a 429. Once they are used up, or after any other error, the delay is `next_pass`.
constexpr std::array<Duration, 3> quick_retries{10ms, 50ms, 250ms};
constexpr Duration next_pass = 1s;

/// Publishes each ElasticQuota's usage on the object and as gauges, and creates the built-in quotas.
class QuotaController {
 public:
  using Handle = QuotaControllerActor;

  QuotaController(Handle::pointer self, ControllerContext context, std::vector<QuotaDecorator> decorators)
      : self_{self},
        context_{std::move(context)},
        decorators_{std::move(decorators)},
        jitter_{context_.environment->seed},
        latency_{context_.environment->metrics.histogram("scheduler_update_elastic_quota_status_duration_seconds",
                                                         "Time that a quota's patch took, retries included.",
                                                         {0.001, 15})} {
    latency_();
  }

  Handle::behavior_type behavior() {
    return {
        [this](QuotaUpdates& updates) {
          for (const auto& key : updates.removed) entries_.erase(key);
          // Of two quotas with the same name, the ignored one must drop its gauges before the other one exports them.
          std::ranges::stable_partition(updates.quotas,
                                        [](const QuotaReport& report) { return report.figures.empty(); });
          for (auto& report : updates.quotas) follow(std::move(report));
          missing_.clear();
          for (const auto& quota : updates.missing)
            keys_.add(missing_.emplace(key_of(quota), quota).first->first, now());
          work();
        },
        [this](Tick) { work(); },
    };
  }

 private:
  struct Entry {
    QuotaReport report;
    ObjectGauges::GaugeHandle gauges;
    /// The attempts and start time of the current patch.
    std::size_t tries = 0;
    Instant began;
    bool has_failed = false;
  };

  Instant now() const { return self_->clock().now(); }

  void follow(QuotaReport report) {
    const auto key = key_of(report.quota);
    auto& entry = entries_[key];
    const auto& known = entry.report;
    for (const auto& fault : report.faults) {
      if (known.quota->uid == report.quota->uid && std::ranges::count(known.faults, fault) > 0) continue;
      log::warn("ElasticQuota ", key, ": ", fault);
      self_->send(context_.recorder,
                  RecordEvents{{{&event::invalid_quota, report.quota, std::string{"troupe"}, fault}}});
    }
    if (ObjectIdentity::of(report.quota).precedes(ObjectIdentity::of(known.quota))) report.quota = known.quota;
    for (const auto& decorate : decorators_) {
      for (auto& list : report.figures) decorate(*report.quota, list);
    }
    entry.report = std::move(report);
    show(entry);
    keys_.add(key, now());
  }

  void show(Entry& entry) const {
    if (entry.report.figures.empty()) {
      entry.gauges.reset();
      return;
    }
    auto shown = entry.report;
    const auto figure = [&](Figure which) -> const Amounts& {
      return shown.figures.at(static_cast<std::size_t>(which));
    };
    context_.environment->use_history.with([&](UseHistory& history) {
      history.note(Kind::quota, shown.quota->name, figure(Figure::used), figure(Figure::runtime),
                   context_.environment->date(self_->clock().now()));
    });
    if (!decorators_.empty()) {
      auto quota = *shown.quota;
      for (const auto& decorate : decorators_) {
        for (auto* list : {&quota.spec.min, &quota.spec.max, &quota.spec.weight, &quota.spec.unschedulable})
          decorate(*shown.quota, *list);
      }
      shown.quota = std::move(quota);
    }
    entry.gauges = post_quota_gauges(context_.environment->metrics.board(), std::move(shown));
  }

  void work() {
    while (in_flight_ < quota_writes_in_flight) {
      const auto key = keys_.take(now());
      if (!key) {
        alarm_.set(self_, keys_.next_due());
        return;
      }
      if (!create(*key) && !patch(*key)) keys_.done(*key, now());
    }
  }

  template <class Then>
  void call(ObjectCall request, const Then& then) {
    ++in_flight_;
    call_cluster(self_, context_.cluster, std::move(request), [this, then](const ObjectReply& reply) {
      --in_flight_;
      then(reply);
      work();
    });
  }

  /// False if the key is not that of a missing built-in quota.
  bool create(const std::string& key) {
    const auto found = missing_.find(key);
    if (found == missing_.end()) return false;
    call({ObjectCall::Verb::create, found->second}, [this, key](const ObjectReply& reply) {
      if (reply.outcome == ObjectReply::Outcome::done || reply.outcome == ObjectReply::Outcome::conflict) {
        missing_.erase(key);
        keys_.done(key, now());
        return;
      }
      log::debug("cannot create ElasticQuota ", key, ": ", reply.error);
      keys_.retry(key, now());
    });
    return true;
  }

  /// False if no patch is needed.
  bool patch(const std::string& key) {
    const auto found = entries_.find(key);
    if (found == entries_.end() || found->second.report.quota->spec.unreadable) return false;
    auto& entry = found->second;
    const auto current = entry.report.quota;
    auto wanted = *current;
    for (std::size_t i = 0; i < entry.report.figures.size(); ++i) {
      const auto& before = current->published[i];
      wanted.published[i] = without_zeros(entry.report.figures[i]);
      if (wanted.published[i] == before || !log::enabled(log::Level::debug)) continue;
      log::debug("ElasticQuota ", key, ": ", figure_names.at(i), " goes from ",
                 before ? amounts_text(*before, ":", "<empty>") : "<unreadable>", " to ",
                 amounts_text(entry.report.figures[i], ":", "<empty>"));
    }
    if (wanted.published == current->published) {
      entry.tries = 0;
      return false;
    }
    if (entry.tries++ == 0) entry.began = now();
    call({ObjectCall::Verb::patch, Shared<Quota>{std::move(wanted)}, current},
         [this, key](const ObjectReply& reply) { settle(key, reply); });
    return true;
  }

  void settle(const std::string& key, const ObjectReply& reply) {
    const auto found = entries_.find(key);
    if (found == entries_.end()) {
      keys_.done(key, now());
      return;
    }
    auto& entry = found->second;
    if ((reply.throttled || reply.outcome == ObjectReply::Outcome::conflict) && entry.tries > 0 &&
        entry.tries <= quick_retries.size()) {
      keys_.postpone(key, now() + jitter_(quick_retries.at(entry.tries - 1), 0.1));
      return;
    }
    entry.tries = 0;
    latency_().Observe(in_seconds(now() - entry.began));
    const bool failed = reply.outcome != ObjectReply::Outcome::done && reply.outcome != ObjectReply::Outcome::gone;
    if (!std::exchange(entry.has_failed, failed) && failed)
      log::warn("cannot write the figures of ElasticQuota ", key, ": ", reply.error);
    failed ? keys_.postpone(key, now() + next_pass) : keys_.done(key, now());
    if (reply.object && ObjectIdentity::of(entry.report.quota).precedes(ObjectIdentity::of(*reply.object)))
      entry.report.quota = std::get<Shared<Quota>>(*reply.object);
  }

  Handle::pointer self_;
  ControllerContext context_;
  std::vector<QuotaDecorator> decorators_;
  Jitter jitter_;
  HistogramMetric latency_;
  /// Both by key.
  std::unordered_map<std::string, Entry> entries_;
  std::map<std::string, Shared<Quota>> missing_;
  WorkQueue<std::string> keys_{{.first = 1s, .most = 30s}};
  std::size_t in_flight_ = 0;
  Alarm alarm_;
};

}  // namespace

QuotaControllerActor spawn_quota_controller(caf::actor_system& system, const ControllerContext& context,
                                            const std::vector<QuotaDecorator>& decorators) {
  return spawn_state<QuotaController>(system, context, decorators);
}

}  // namespace troupe
