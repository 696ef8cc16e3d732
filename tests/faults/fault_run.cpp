#include "tests/faults/fault_run.hpp"

#include "tests/faults/auditor.hpp"
#include "tests/faults/claim_audit.hpp"
#include "tests/faults/tenants.hpp"
#include "tests/support/quotas.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

/// Longer than any backoff, any wait for a write with an unknown result, and the gangs' `sla-waiting-time`.
constexpr Duration rest = 90s;

class FaultRun {
 public:
  FaultRun(unsigned seed, const std::function<void(const std::string&)>& trace) : dice_{seed} {
    server_.date = world_origin();
    server_.on_bind = [this](const Json& pod) {
      ++binds_;
      auditor_.check_bind(pod);
      check_claims_of(server_, pod);
    };
    server_.on_claim = [this] { check_allocations(server_); };
    server_.on_eviction = [this](const Json& pod, bool is_delete) { auditor_.check_eviction(pod, is_delete); };
    network_.trace = [this, trace](const std::string& text) { trace(cat(now_.time_since_epoch() / 1ms, " ", text)); };
    network_.on_write = [this](std::size_t sender, const HttpRequest& request, KindSet listed) {
      // Events do not count: a series gets its last write minutes after its last occurrence.
      if (request.path.find("/events") == std::string::npos) last_write_ = now_;
      // Check later: this runs inside an actor, where an exception would count as that actor's crash.
      checks_.emplace_back([=, this] { auditor_.check_write(world_.environment(sender).identity, request, listed); });
    };
    options_.config = quota_config(dice_.percent(50) ? "monitorAllQuotas: true, delayEvictTime: 5s" : "");
    options_.config.election.enabled = true;
    options_.config.client.qps = -1;
    options_.batch_size = dice_.one_of(std::array{1, 3, 256});
    options_.schedulers = dice_.between(1, 2);
    tenants_.emplace(server_, dice_);
    start_troupe();
  }

  void storm() {
    network_.fault_rate = dice_.one_of(std::array{1, 5, 15});
    const int accident_rate = dice_.one_of(std::array{0, 1, 3});
    for (const auto end = now_ + 60s + dice_.up_to(60s); now_ < end;) {
      for (int actions = dice_.between(-2, 2); actions > 0; --actions) tenants_->act();
      pass(dice_.up_to(400ms), dice_.percent(accident_rate));
    }
    network_.fault_rate = 0;
  }

  void morning() {
    is_morning_ = true;
    server_.guards = false;
    come_to_rest();
    auditor_.check_gangs();
    auditor_.check_evictions();
    // A restarted troupe tries every pod, so it would bind one that the old process failed to requeue. Skip the check
    // if nodes were reserved for a gang: the new process may reserve others, and so free some.
    const auto binds = has_reservation_ ? std::nullopt : std::optional{binds_};
    network_.trace("at rest");
    world_.shut_down(troupe_);
    start_troupe();
    come_to_rest();
    insist(binds_ == binds.value_or(binds_), "a new troupe binds a pod that the old one left waiting");
    network_.trace("there is room for all");
    tenants_->make_room();
    come_to_rest();
    auditor_.check_all_run();
  }

 private:
  void start_troupe() {
    options_.api_server = network_.transports_of(troupe_ = started_++);
    world_.start(options_);
    if (!is_morning_ && dice_.percent(50)) have_outage();
  }

  void have_outage() {
    // 404s that go on for seconds mean that a CRD has been deleted, so they are brief and far apart.
    if (now_ < calm_from_) return;
    const int status = dice_.one_of(std::array{429, 403, 404});
    network_.outage = {status, now_ + dice_.up_to(status == 404 ? 1500ms : 6s)};
    calm_from_ = network_.outage.until + 40s;
    network_.trace(cat("the server answers ", status));
  }

  void pass(Duration time, bool with_accident = false) {
    for (const auto end = now_ + time; now_ < end;) {
      if (now_ >= next_tending_) {
        tenants_->tend();
        // Keep the inspector's ledger alive: one rebuilt only for the audit would hide any drift.
        world_.keep_replica(troupe_);
        next_tending_ = now_ + 1s;
      }
      for (const auto kind : {Kind::node, Kind::queue, Kind::quota, Kind::pod_group, Kind::resource_slice,
                              Kind::resource_claim, Kind::pod})
        trace_changes(kind);
      const auto& troupe = world_.environment(troupe_);
      auditor_.follow(!troupe.ready || now_ >= troupe.writes_until.load() || now_ < network_.last_refused_bind + 1s);
      network_.advance_to(now_);
      if (std::exchange(with_accident, false)) have_accident();
      world_.run_for();
      const auto tick = network_.is_idle() ? std::min<Duration>(end - now_, 500ms) : 20ms;
      for (const auto& check : std::exchange(checks_, {})) check();
      world_.run_for(tick);
      now_ += tick;
      server_.date = world_origin() + std::chrono::floor<std::chrono::microseconds>(now_.time_since_epoch());
      for (const auto& check : std::exchange(checks_, {})) check();
    }
  }

  void trace_changes(Kind kind) {
    for (const auto& history = server_.history(kind); traced_[kind] < history.size();)
      network_.trace(cat(info_of(kind).name, " ", trimmed(history[traced_[kind]++].line)));
  }

  /// Injects an outage, a crash, a partition or a restart between any two actor messages.
  void have_accident() {
    for (int steps = dice_.between(0, 12); steps > 0; --steps) world_.step();
    auto actors = world_.environment(troupe_).actors.list();
    std::erase_if(actors, [](const ActorInfo& actor) { return actor.parent.empty(); });
    if (dice_.percent(20)) {
      have_outage();
    } else if (dice_.percent(70) && !actors.empty()) {
      const auto name = dice_.one_of(actors).name;
      network_.trace(name + " crashes");
      world_.crash(name, troupe_);
    } else if (dice_.percent(40)) {
      network_.trace("troupe is cut off");
      network_.cut_until[troupe_] = now_ + dice_.up_to(25s);
    } else {
      const bool is_killed = dice_.percent(60);
      network_.trace(is_killed ? "troupe is killed" : "troupe is stopped");
      if (is_killed) network_.cut_until[troupe_] = never;
      world_.shut_down(troupe_);
      start_troupe();
    }
  }

  void come_to_rest() {
    const auto give_up = now_ + 20min;
    for (last_write_ = now_; now_ < last_write_ + rest; pass(5s)) insist(now_ < give_up, "writes do not cease");
    insist(world_.environment(troupe_).ready, "troupe is not ready");
    check_claims_at_rest(server_);
    world_.inspect([&](Ledger& ledger, const Profiles&) { checks_.emplace_back(audit(ledger)); }, troupe_);
    pass(1ms);
  }

  /// Audits now, and returns a function that rethrows any failure later, outside the actor.
  std::function<void()> audit(const Ledger& ledger) {
    has_reservation_ = !ledger.reserved().workload.empty();
    try {
      auditor_.check_books(ledger);
      auditor_.check_shares(ledger);
      return [] {};
    } catch (const std::exception&) {
      return [finding = std::current_exception()] { std::rethrow_exception(finding); };
    }
  }

  SeededRandom dice_;
  ApiServer server_;
  Network network_{server_, dice_};
  Auditor auditor_{server_, network_};
  std::optional<Tenants> tenants_;
  WorldOptions options_;
  std::vector<std::function<void()>> checks_;
  std::map<Kind, std::size_t> traced_;
  Instant now_;
  Instant last_write_;
  Instant next_tending_;
  Instant calm_from_;
  std::size_t binds_ = 0;
  bool has_reservation_ = false;
  bool is_morning_ = false;
  std::size_t started_ = 0;
  /// The index of the newest process, which should be the leader.
  std::size_t troupe_ = 0;
  // Declared last, because its actors use the other members until they stop.
  World world_;
};

}  // namespace

void run_faults(unsigned seed, const std::function<void(const std::string&)>& trace) {
  FaultRun night{seed, trace};
  night.storm();
  night.morning();
}

}  // namespace troupe::test
