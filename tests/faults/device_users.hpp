#pragma once

#include "tests/faults/api_server.hpp"
#include "tests/support/seeded_random.hpp"

namespace troupe::test {

inline constexpr std::string_view extended_gpu = "example.com/gpu";

/// Simulates the device drivers, the users of devices, and Kubernetes' resourceclaim controller.
class DeviceUsers {
 public:
  /// Creates the classes, and the claims that pods share. Both arguments must outlive this object.
  DeviceUsers(ApiServer& server, SeededRandom& dice);

  /// Gives a node that many GPUs, or replaces those that it has.
  void publish(const std::string& node, int gpus);
  /// May have the pod ask for GPUs by a template or an extended resource, and for a shared claim.
  void add_requests(Json& pod);
  /// Makes the claims of new pods, and frees those of pods that are gone.
  void tend();

 private:
  void make_claim(const Json& pod);
  void free_claim(const Json& claim);
  bool exists(const Json& reference) const;

  ApiServer& server_;
  SeededRandom& dice_;
};

}  // namespace troupe::test
