#include "runtime/actor_host.hpp"

#include <thread>

#include <caf/all.hpp>
#include <caf/io/middleman.hpp>
#include <caf/scheduler/test_coordinator.hpp>

#include "messages/workers.hpp"

namespace troupe {
namespace {

struct HostConfig : caf::actor_system_config {
  explicit HostConfig(ActorHost::Mode mode) {
    add_wire_messages(*this);
    // The default policy, work stealing, polls, and burns CPU while there is little to do.
    set("scheduler.policy", mode == ActorHost::Mode::stepped ? caf::atom("testing") : caf::atom("sharing"));
    set("scheduler.max-threads", std::clamp(std::thread::hardware_concurrency(), 2U, 4U));
    set("scheduler.max-throughput", 100);
    if (mode != ActorHost::Mode::networked) return;
    load<caf::io::middleman>();
    // Without both, a frozen or cut-off peer is never noticed.
    set("middleman.heartbeat-interval", caf::timespan{500ms});
    set("middleman.connection-timeout", caf::timespan{3s});
  }
};

}  // namespace

struct ActorHost::Parts {
  explicit Parts(Mode mode) : config{mode}, system{config} {}

  caf::scheduler::test_coordinator& stepper() {
    return dynamic_cast<caf::scheduler::test_coordinator&>(system.scheduler());
  }

  HostConfig config;
  caf::actor_system system;
};

ActorHost::ActorHost(Mode mode) : parts_{std::make_unique<Parts>(mode)} {
  if (mode == Mode::stepped) parts_->stepper().clock().current_time = Instant{};
}

ActorHost::~ActorHost() {
  // A pending timer keeps its actor alive, and the system waits for every actor.
  parts_->system.clock().cancel_all();
  if (auto* stepper = dynamic_cast<caf::scheduler::test_coordinator*>(&parts_->system.scheduler())) stepper->run();
}

caf::actor_system& ActorHost::system() { return parts_->system; }

Instant ActorHost::now() { return parts_->system.clock().now(); }

bool ActorHost::step() { return parts_->stepper().try_run_once(); }

bool ActorHost::skip_to_timer() { return parts_->stepper().trigger_timeout(); }

void ActorHost::run_for(Duration duration) {
  auto& stepper = parts_->stepper();
  auto& clock = stepper.clock();
  const auto end = clock.now() + duration;
  for (stepper.run(); clock.has_pending_timeout() && clock.schedule().begin()->first <= end; stepper.run()) {
    clock.trigger_timeout();
  }
  clock.current_time = end;
}

}  // namespace troupe
