#pragma once

#include <memory>

#include "adapters/memory/embedded_cluster.hpp"
#include "core/placement/profile.hpp"
#include "core/scheduling/pool_options.hpp"
#include "core/status/quota_reports.hpp"
#include "runtime/environment.hpp"
#include "tests/support/builders.hpp"
#include "tests/support/fake_transport.hpp"

namespace troupe::test {

struct WorldOptions {
  SchedulerConfig config = profile_with();
  std::size_t batch_size = 256;
  std::size_t schedulers = 1;
  unsigned max_errors = 0;
  bool explain = false;
  std::vector<QuotaDecorator> quota_decorators;
  /// No time passes while a batch is decided, so only this has schedulers work at once.
  PoolOptions pool{.slow_batch = 0s};
  /// If set, the Kubernetes adapter speaks through this, and the embedded cluster is not used.
  TransportFactory api_server;
};

/// The real actors on the embedded cluster and the virtual clock.
class World {
 public:
  explicit World(const std::vector<Object>& objects = {});
  ~World();

  /// Starts one more troupe on the cluster, and returns its number. Only one may lead at a time.
  std::size_t start(const WorldOptions& options = {});
  void shut_down(std::size_t instance = 0);
  /// Starts a worker that joins all that have been started, and returns its number among them.
  std::size_t start_worker();
  /// Greets the first instance as a worker of that protocol would, and returns the refusal.
  std::string greet(const std::string& protocol);
  /// Ends the named actor as a crash would.
  void crash(const std::string& actor, std::size_t instance = 0);

  void put(const Object& object);
  void remove(const Object& object);

  /// Both deliver messages until the answer has come. The first returns why the config was refused, or nothing.
  std::string reconfigure(std::optional<std::string> json, std::size_t instance = 0);
  void inspect(const std::function<void(Ledger&, const Profiles&)>& look, std::size_t instance = 0);
  /// Left idle for a minute, the ledger that `inspect` shows is counted anew. This keeps it following the log.
  void keep_replica(std::size_t instance);
  /// Zero delivers all messages and fires no later timer.
  void run_for(Duration duration = {});
  /// Delivers one message. False if there was none.
  bool step();

  /// The notes of the events with that reason, in order.
  std::vector<std::string> notes(std::string_view reason) const;
  bool has_pod(const std::string& name) { return cluster.cache().find(Kind::pod, "default/" + name) != nullptr; }
  /// Of the pod of that name in the default namespace.
  const Pod& pod_named(const std::string& name);
  const std::string& node_of(const std::string& name) { return pod_named(name).node; }
  const std::string& reason_of(const std::string& name) { return pod_named(name).unscheduled->reason; }
  /// Of a PodGroup in the namespace `default`.
  const std::string& phase_of(const std::string& name) {
    return stored<PodGroup>(Kind::pod_group, "default/" + name).status.phase;
  }
  const std::string& message_of(const std::string& name) { return pod_named(name).unscheduled->message; }
  /// Of that key, which must exist.
  template <class T>
  const T& stored(Kind kind, const std::string& key) {
    const auto* found = cluster.cache().get<T>(kind, key);
    if (!found) throw std::logic_error{"there is no " + key};
    return *found;
  }

  /// The names of the pods that have a node and are not terminating, in order, with spaces between.
  std::string running();

  Environment& environment(std::size_t instance = 0);
  /// The value on the line of /metrics that starts with `series`, or -1.
  double metric(const std::string& series, std::size_t instance = 0);

  EmbeddedCluster cluster;
  std::vector<EventWrite> events;
  /// The transport to each extender, by its URL.
  std::map<std::string, FakeTransport*> extenders;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace troupe::test
