#pragma once

#include "tests/faults/api_server.hpp"
#include "tests/faults/dice.hpp"

namespace troupe::test {

/// The cluster's users, admins, job controller and kubelets. They use few names, so that each comes back.
class Tenants {
 public:
  /// Creates the nodes, queues and quotas. Both must outlive it.
  Tenants(ApiServer& server, Dice& dice);

  /// One thing that a user or an admin might do.
  void act();
  /// Ends terminating pods, and gives each job the pods that it lacks.
  void tend();
  /// Lifts every limit, and adds nodes for all.
  void make_room();

 private:
  void add_node(const std::string& name, int cores);
  void add_queue(const std::string& name);
  void add_quota(const std::string& name);
  void add_job(const std::string& name);
  /// One for another scheduler, which never places it.
  void add_foreign_job(const std::string& name);
  void end_job(const std::string& name);
  Json random_pod();
  Json random_limit(Kind kind);

  ApiServer& server_;
  Dice& dice_;
  /// The pods that each PodGroup should have.
  std::map<std::string, std::vector<Json>> jobs_;
};

}  // namespace troupe::test
