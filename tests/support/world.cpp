#include "tests/support/world.hpp"

#include <deque>

#include <caf/all.hpp>
#include <caf/event_based_actor.hpp>

#include "actors/control/control.hpp"
#include "adapters/codec/dialects/dialect_codec.hpp"
#include "adapters/kube/kube_adapter.hpp"
#include "adapters/memory/memory_adapter.hpp"
#include "runtime/actor_host.hpp"

namespace troupe::test {

struct World::Parts {
  struct Instance {
    Environment environment;
    ManagerActor manager;
    ClusterActor adapter;
    WorkerActor worker;
  };

  Parts() = default;
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;
  ~Parts() {
    for (auto& instance : instances) {
      caf::anon_send(std::exchange(instance.manager, nullptr), Shutdown{});
      caf::anon_send(std::exchange(instance.worker, nullptr), Shutdown{});
    }
    host.run_for(1min);
    for (auto& instance : instances) instance.adapter = nullptr;
  }

  void tell_adapters() {
    for (const auto& instance : instances) caf::anon_send(instance.adapter, Tick{});
  }

  template <class Reply, class Message>
  Reply ask(Message message, std::size_t instance = 0) {
    std::optional<Reply> answer;
    const auto asker = [&](caf::event_based_actor* self, const ManagerActor& manager) {
      self->request(manager, caf::infinite, std::move(message)).then([&](Reply& reply) { answer = std::move(reply); });
    };
    // Given no argument, CAF dereferences a null pointer to an empty tuple.
    host.system().spawn(asker, instances.at(instance).manager);
    while (!answer && host.step()) {
    }
    return answer.value();
  }

  std::deque<Instance> instances;
  ActorHost host{ActorHost::Mode::stepped};
};

World::World(const std::vector<Object>& objects) : parts_{std::make_unique<Parts>()} {
  cluster.on_event = [this](const EventWrite& write) { events.push_back(write); };
  cluster.date_at = [](Instant now) {
    return world_origin() + std::chrono::floor<WallTime::duration>(now.time_since_epoch());
  };
  for (const auto& object : objects) cluster.apply({object});
}

// The actors use the cluster to their end.
World::~World() { parts_.reset(); }

std::size_t World::start(const WorldOptions& options) {
  const auto number = parts_->instances.size();
  auto& instance = parts_->instances.emplace_back();
  instance.environment.identity = cat("instance-", number);
  instance.environment.seed = number + 1;
  instance.environment.virtual_origin = world_origin();
  const auto connect = [this](const Connection& connection, std::function<void()> on_replies) {
    auto transport = std::make_unique<FakeTransport>(std::move(on_replies));
    extenders[connection.server] = transport.get();
    return transport;
  };
  std::function spawn_adapter = [this, &instance, connect](caf::actor_system& system) {
    return instance.adapter = spawn_memory_adapter(system, cluster, connect);
  };
  if (options.api_server)
    spawn_adapter = kube_adapter_factory({}, options.config, instance.environment, options.api_server);
  instance.manager = spawn_manager(
      parts_->host.system(), instance.environment,
      {{options.config, options.batch_size, options.schedulers, options.max_errors, options.explain, {}, options.pool},
       spawn_adapter,
       next_group_status,
       options.quota_decorators});
  return number;
}

std::size_t World::start_worker() {
  auto& instance = parts_->instances.emplace_back();
  instance.environment.identity = cat("worker-", parts_->instances.size() - 1);
  const auto dial = [this, &instance](const std::string& address) {
    if (const auto& manager = parts_->instances.at(std::stoul(address)).manager; manager && instance.worker)
      caf::delayed_anon_send(instance.worker, 250ms, Reached{address, WorkerEndpoint{manager}});
  };
  instance.worker = spawn_worker(parts_->host.system(), instance.environment, {dial});
  for (std::size_t number = 0; number < parts_->instances.size(); ++number) dial(cat(number));
  return parts_->instances.size() - 1;
}

std::string World::greet(const std::string& protocol) {
  return parts_->ask<Welcome>(Hello{protocol, "stranger", caf::actor_cast<caf::actor>(parts_->instances.back().worker)})
      .refusal;
}

void World::shut_down(std::size_t instance) {
  caf::anon_send(parts_->instances.at(instance).manager, Shutdown{});
  caf::anon_send(parts_->instances.at(instance).worker, Shutdown{});
}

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

std::string World::running() {
  std::set<std::string> names;
  for (const auto& each : cluster.cache().list(Kind::pod)) {
    if (const auto& pod = *as<Pod>(each); !pod.node.empty() && !pod.terminating && !pod.finished)
      names.insert(pod.name);
  }
  return join(names, " ");
}

std::string World::reconfigure(std::optional<std::string> json, std::size_t instance) {
  return parts_->ask<ConfigInForce>(ConfigChange{.text = std::move(json)}, instance).refusal;
}

void World::inspect(const std::function<void(Ledger&, const Profiles&)>& look, std::size_t instance) {
  parts_->ask<std::string>(Inquiry{[&](Ledger& ledger, const Profiles& profiles) {
                             look(ledger, profiles);
                             return "";
                           }},
                           instance);
}

void World::keep_replica(std::size_t instance) {
  caf::anon_send(parts_->instances.at(instance).manager, Inquiry{[](Ledger&, const Profiles&) { return ""; }});
}

}  // namespace troupe::test
