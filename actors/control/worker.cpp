#include "actors/control/control.hpp"
#include "runtime/actor.hpp"
#include "runtime/child.hpp"
#include "runtime/log.hpp"
#include "runtime/supervisor.hpp"

namespace troupe {
namespace {

constexpr std::string_view worker_name = "worker";
constexpr Duration hello_timeout = 5s;
/// Long, because a refused worker is refused again until one side is upgraded.
constexpr Duration refusal_pause = 10s;

/// The root actor of a worker process. It stays connected to standbys too, so a new leader can use it at once.
class Worker {
 public:
  using Handle = WorkerActor;

  Worker(Handle::pointer self, Environment* environment, WorkerOptions options)
      : self_{self},
        environment_{*environment},
        options_{std::move(options)},
        supervisor_{*self, std::string{worker_name}, *environment} {
    environment_.actors.add({std::string{worker_name}, std::string{worker_name}});
    environment_.instances.with([](KnownInstances& all) { all.is_worker = true; });
    self_->set_down_handler([this](caf::down_msg& down) { ended(down); });
    supervisor_.add({"host",
                     {},
                     [this](unsigned) {
                       return std::vector{
                           Supervisor::Child::of("host-adapter", host_ = options_.spawn_host(self_->system()))};
                     },
                     options_.heartbeat.mode != HeartbeatOptions::Mode::off});
    supervisor_.add(
        {"heartbeat", {"host"}, [this](unsigned) {
           return std::vector{Supervisor::Child::of(
               "heartbeat", heartbeat_ = spawn_heartbeat(self_->system(), environment_, options_.heartbeat, host_))};
         }});
    self_->send(self_, Tick{});
  }

  Handle::behavior_type behavior() {
    return {
        [this](const Reached& reached) { join(reached); },
        [this](Shutdown) {
          if (!supervisor_.is_running("heartbeat")) {
            self_->quit();
            return;
          }
          self_->request(heartbeat_, hello_timeout, Resign{})
              .then([this] { self_->quit(); }, [this](const caf::error&) { self_->quit(); });
        },
        [this](Tick) { work(); },
        [this](const HostScheduler& request) {
          const auto scheduler = spawn_pod_scheduler(self_->system(), request.epoch, request.config, request.binder);
          schedulers_[request.identity].emplace(
              self_, environment_,
              ActorInfo{"pod-scheduler/" + request.identity, "pod-scheduler", std::string{worker_name}}, scheduler);
          log::info("scheduling for ", instance_name_in(request.identity));
          return Hosted{scheduler};
        },
    };
  }

 private:
  struct Peer {
    std::string identity;
    PeerListener service;
  };

  Instant now() const { return self_->clock().now(); }
  caf::actor own_handle() const { return caf::actor_cast<caf::actor>(Handle{self_}); }

  void join(const Reached& reached) {
    const auto& address = reached.address;
    self_
        ->request(reached.endpoint, hello_timeout,
                  Hello{wire_protocol(), instance_name_in(environment_.identity), own_handle()})
        .then(
            [this, address](const Welcome& welcome) {
              if (welcome.refusal.empty()) {
                log::info("joined ", instance_name_in(welcome.identity), " at ", address);
                peers_[address] = {welcome.identity, caf::actor_cast<PeerListener>(welcome.service)};
                self_->monitor(welcome.service);
                publish();
              } else {
                log::error(address, " refuses this worker: ", welcome.refusal);
                redials_[address] = now() + refusal_pause;
                work();
              }
            },
            [this, address](const caf::error&) { options_.redial(address); });
  }

  void ended(const caf::down_msg& down) {
    supervisor_.child_ended(down.source, now());
    // If a pod scheduler has failed or the leader has dropped it, reconnect to get a new one.
    const auto own =
        std::ranges::find_if(schedulers_, [&](const auto& entry) { return entry.second->is(down.source); });
    const auto failed = own != schedulers_.end() && down.reason ? own->first : "";
    if (own != schedulers_.end()) schedulers_.erase(own);
    const auto lost = std::erase_if(peers_, [&](const auto& entry) {
      const auto& [address, peer] = entry;
      if (peer.service.address() != down.source && peer.identity != failed) return false;
      log::warn("lost ", instance_name_in(peer.identity), " at ", address);
      options_.redial(address);
      return true;
    });
    if (lost > 0) publish();
    work();
  }

  void publish() {
    PeersJoined updates{own_handle()};
    for (const auto& [address, peer] : peers_) updates.identities.push_back(peer.identity);
    for (const auto& [address, peer] : peers_) self_->send(peer.service, updates);
    environment_.instances.with([&](KnownInstances& all) { all.joined = updates.identities; });
    environment_.ready = !peers_.empty();
  }

  void work() {
    auto next = supervisor_.reconcile(now());
    std::erase_if(redials_, [&](const auto& entry) {
      const bool is_due = entry.second <= now();
      is_due ? options_.redial(entry.first) : void(next = std::min(next, entry.second));
      return is_due;
    });
    alarm_.set(self_, next);
  }

  Handle::pointer self_;
  Environment& environment_;
  WorkerOptions options_;
  Supervisor supervisor_;
  ApiActor host_;
  HeartbeatActor heartbeat_;
  // By address.
  std::map<std::string, Peer> peers_;
  std::map<std::string, Instant> redials_;
  /// By the identity of the leader.
  std::map<std::string, std::optional<Child<PodSchedulerActor>>> schedulers_;
  Alarm alarm_;
};

}  // namespace

WorkerActor spawn_worker(caf::actor_system& system, Environment& environment, WorkerOptions options) {
  return spawn_state<Worker>(system, &environment, std::move(options));
}

}  // namespace troupe
