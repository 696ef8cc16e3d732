#include "cli/service.hpp"

#include <shared_mutex>

#include <caf/scoped_actor.hpp>
#include <caf/send.hpp>

#include "adapters/codec/dialects/dialect_codec.hpp"
#include "adapters/extender/extender_client.hpp"
#include "cli/config_watch.hpp"
#include "runtime/actor_host.hpp"
#include "runtime/network/worker_listener.hpp"

namespace troupe {
namespace {

/// Lets the HTTP server, which starts before the actors and ends after them, reach the manager while there is one.
class ManagerLine {
 public:
  /// Null disconnects, after waiting for calls in flight.
  void connect(ManagerActor manager) {
    const std::scoped_lock lock{mutex_};
    manager_ = std::move(manager);
  }

  /// The backend must not outlive this object.
  Backend backend(ObjectSource* objects) {
    const auto reconfigure = [this](ConfigChange change) {
      using enum ConfigInForce::Outcome;
      const auto reply = call<ConfigInForce>(std::move(change));
      if (reply.outcome == invalid) throw InputError{reply.refusal};
      if (reply.outcome == stale) throw StaleConfig{reply.refusal};
      if (reply.outcome == unavailable) throw std::runtime_error{reply.refusal};
      return reply.config;
    };
    const auto count_actors = [this] {
      const std::shared_lock lock{mutex_};
      return manager_ ? manager_.home_system().registry().running() : 0;
    };
    return {[this](Inquire inquiry) { return call<std::string>(Inquiry{std::move(inquiry)}); },
            [this] { return call<ConfigInForce>(GetConfig{}).config; }, reconfigure, objects, count_actors};
  }

 private:
  template <class Reply, class Message>
  Reply call(Message message) {
    const std::shared_lock lock{mutex_};
    std::optional<Reply> answer;
    if (manager_) {
      const caf::scoped_actor caller{manager_.home_system()};
      caller->request(manager_, 30s, std::move(message))
          .receive([&](Reply& reply) { answer = std::move(reply); }, [](const caf::error&) {});
    }
    if (!answer)
      throw std::runtime_error{"this troupe cannot answer now: it is starting or stopping, or stands by for the Lease"};
    return std::move(*answer);
  }

  std::shared_mutex mutex_;
  ManagerActor manager_;
};

}  // namespace

void serve(ServiceOptions service, Environment& environment) {
  ManagerLine line;
  auto backend = line.backend(service.objects);
  backend.delegation = service.delegation;
  const HttpServer http{service.server, environment, backend};
  ConfigWatch config{service.config_file, service.manager.scheduling.config, backend.reconfigure, environment.metrics};

  ActorHost host{service.gate ? ActorHost::Mode::networked : ActorHost::Mode::threaded};
  service.manager.scheduling.prepare = read_extender_files;
  service.manager.group_status = next_group_status;
  const auto manager = spawn_manager(host.system(), environment, std::move(service.manager));
  line.connect(manager);
  const auto root = caf::actor_cast<caf::actor>(manager);
  if (service.gate) service.gate->open(root);
  if (service.on_started) service.on_started(http.port());

  run_until_stopped(root, [&](bool is_hangup) { is_hangup ? config.reload() : config.poll(); });
  if (service.gate) service.gate->close();
  line.connect({});
  if (service.on_stopped) service.on_stopped();
}

}  // namespace troupe
