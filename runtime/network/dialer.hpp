#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include <caf/actor.hpp>

#include "runtime/network/address.hpp"
#include "runtime/network/mutual_tls.hpp"

namespace troupe {

/// Connects to one cluster port, on a thread of its own since that blocks.
class Dialer {
 public:
  /// `tls` is null for none, and must outlive this. Throws InputError if the address needs it.
  Dialer(std::string address, MutualTls* tls);
  ~Dialer() { stop(); }

  /// Tries until it has reached the published actor, and hands that on. The system must be networked, and last until
  /// `stop`.
  void start(caf::actor_system& system, std::function<void(caf::actor)> on_reached);
  /// Does that once more, after a pause. Safe to call from any thread.
  void redial();
  void stop();

 private:
  /// Throws std::runtime_error.
  caf::actor reach(caf::actor_system& system);
  /// False if it is to stop.
  bool await_redial();

  std::string text_;
  NetworkAddress address_;
  MutualTls* tls_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_wanted_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace troupe
