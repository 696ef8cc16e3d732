#pragma once

#include "tests/faults/api_server.hpp"
#include "tests/faults/device_users.hpp"
#include "tests/support/seeded_random.hpp"

namespace troupe::test {

inline bool requires_a_rack(std::string_view job) { return job == "job5" || job == "job6"; }

/// Simulates the cluster's users, admins, job controller and kubelets. They use few names, so objects get recreated.
class Tenants {
 public:
  /// Creates the nodes, queues and quotas. Both arguments must outlive this object.
  Tenants(ApiServer& server, SeededRandom& dice);

  /// Performs one random user or admin action.
  void act();
  /// Removes terminating pods, and recreates each job's missing pods.
  void tend();
  /// Lifts every limit, and adds enough nodes for all pods.
  void make_room();

 private:
  void add_node(const std::string& name, int cores);
  void add_queue(const std::string& name);
  void add_quota(const std::string& name);
  void add_job(const std::string& name);
  /// A job for another scheduler, which never schedules it.
  void add_foreign_job(const std::string& name);
  void end_job(const std::string& name);
  std::string random_rack() { return cat("r", dice_.between(0, 1)); }
  Json random_pod();
  Json with_quirks(Json pod);
  Json random_limit(Kind kind);

  ApiServer& server_;
  SeededRandom& dice_;
  /// Absent in a cluster with no devices.
  std::optional<DeviceUsers> devices_;
  /// The pods that each PodGroup should have.
  std::map<std::string, std::vector<Json>> jobs_;
};

}  // namespace troupe::test
