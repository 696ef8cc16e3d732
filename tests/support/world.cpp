#include "tests/support/world.hpp"

#include <deque>

#include <caf/all.hpp>

#include "actors/control/control.hpp"
#include "adapters/memory/memory_adapter.hpp"
#include "runtime/actor_host.hpp"

namespace troupe::test {

struct World::Parts {
  struct Instance {
    Environment environment;
    std::vector<Extender> extenders;
    ManagerActor manager;
    ClusterActor adapter;
  };

  Parts() = default;
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;
  ~Parts() {
    for (auto& instance : instances) caf::anon_send(std::exchange(instance.manager, nullptr), Shutdown{});
    host.run_for(1min);
    for (auto& instance : instances) instance.adapter = nullptr;
  }

  void tell_adapters() {
    for (const auto& instance : instances) caf::anon_send(instance.adapter, Tick{});
  }

  std::deque<Instance> instances;
  ActorHost host{ActorHost::Mode::stepped};
};

World::World(const std::vector<Object>& objects) : parts_{std::make_unique<Parts>()} {
  cluster.on_event = [this](const EventWrite& write) { events.push_back(write); };
  for (const auto& object : objects) cluster.apply({object});
}

// The actors use the cluster to their end.
World::~World() { parts_.reset(); }

std::size_t World::start(const WorldOptions& options) {
  const auto number = parts_->instances.size();
  auto& instance = parts_->instances.emplace_back();
  instance.environment.identity = cat("instance-", number);
  instance.environment.seed = number + 1;
  instance.environment.virtual_origin = parse_time("2025-01-01T00:00:00Z");
  instance.extenders = load_extenders(options.config.extenders);
  const auto connect = [this](const Connection& connection, std::function<void()> on_replies) {
    auto transport = std::make_unique<FakeTransport>(std::move(on_replies));
    extenders[connection.server] = transport.get();
    return transport;
  };
  const auto spawn_adapter = [this, &instance, connect](caf::actor_system& system) {
    return instance.adapter = spawn_memory_adapter(system, cluster, instance.extenders, connect);
  };
  instance.manager = spawn_manager(
      parts_->host.system(), instance.environment,
      {{options.config, options.batch_size, options.schedulers, options.max_errors, options.explain}, spawn_adapter});
  return number;
}

void World::shut_down(std::size_t instance) { caf::anon_send(parts_->instances.at(instance).manager, Shutdown{}); }

void World::crash(const std::string& actor, std::size_t instance) {
  const auto actors = environment(instance).actors.list();
  const auto found = std::ranges::find(actors, actor, &ActorInfo::name);
  if (found == actors.end()) throw std::logic_error{actor + " is not running"};
  caf::anon_send_exit(parts_->host.system().registry().get(found->id), caf::exit_reason::kill);
}

void World::put(const Object& object) {
  cluster.apply({object});
  parts_->tell_adapters();
}

void World::remove(const Object& object) {
  cluster.apply({object, true});
  parts_->tell_adapters();
}

void World::run_for(Duration duration) { parts_->host.run_for(duration); }

bool World::step() { return parts_->host.step(); }

const Pod& World::pod_named(const std::string& name) {
  const auto* found = cluster.cache().find(Kind::pod, "default/" + name);
  if (!found) throw std::logic_error{"there is no pod " + name};
  return *std::get<Shared<Pod>>(found->object);
}

Environment& World::environment(std::size_t instance) { return parts_->instances.at(instance).environment; }

double World::metric(const std::string& series, std::size_t instance) {
  const auto text = environment(instance).metrics.render();
  const auto at = text.find(cat("\n", series, " "));
  return at == std::string::npos ? -1 : std::stod(text.substr(at + series.size() + 2));
}

std::vector<std::string> World::notes(std::string_view reason) const {
  std::vector<std::string> found;
  for (const auto& write : events) {
    if (write.event.type->reason == reason) found.push_back(*write.event.note);
  }
  return found;
}

}  // namespace troupe::test
