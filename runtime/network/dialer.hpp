#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include <caf/actor.hpp>

#include "runtime/network/address.hpp"
#include "runtime/network/mutual_tls.hpp"

namespace troupe {

/// Connects a worker to one `--join` address. Connecting blocks, so it has its own thread.
class Dialer {
 public:
  /// `tls` is null for plain TCP, and must outlive the dialer. Throws InputError if it is null off loopback.
  Dialer(std::string address, MutualTls* tls);
  ~Dialer() { stop(); }

  /// Retries until it connects, then passes the peer's actor to `on_reached`. The system must be networked, and live
  /// until `stop`.
  void start(caf::actor_system& system, std::function<void(caf::actor)> on_reached);
  /// Connects again after a pause. Safe to call from any thread.
  void redial();
  void stop();

 private:
  /// Throws std::runtime_error.
  caf::actor reach(caf::actor_system& system);
  /// False once `stop` has been called.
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
