#pragma once

#include <memory>

#include "adapters/memory/embedded_cluster.hpp"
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
};

/// The real actors on the embedded cluster and the virtual clock.
class World {
 public:
  explicit World(const std::vector<Object>& objects = {});
  ~World();

  /// Starts one more troupe on the cluster, and returns its number. Only one may lead at a time.
  std::size_t start(const WorldOptions& options = {});
  void shut_down(std::size_t instance = 0);
  /// Ends the named actor as a crash would.
  void crash(const std::string& actor, std::size_t instance = 0);

  void put(const Object& object);
  void remove(const Object& object);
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
  const std::string& message_of(const std::string& name) { return pod_named(name).unscheduled->message; }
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
