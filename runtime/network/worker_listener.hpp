#pragma once

#include <list>
#include <optional>
#include <thread>

#include <caf/actor.hpp>

#include "runtime/network/address.hpp"
#include "runtime/network/channel.hpp"

namespace troupe {

/// Listens for workers on `--cluster-listen`, and connects each to one actor after the handshake.
class WorkerListener {
 public:
  /// Throws InputError if it would be open to other machines without TLS, and std::runtime_error if it cannot listen.
  WorkerListener(const NetworkAddress& address, const TlsFiles& files);
  ~WorkerListener() { close(); }

  /// The actor's system must be networked, and last until `close`.
  void open(caf::actor published);
  void close();

 private:
  struct PendingConnection {
    Channel channel;
    std::string host;
    Instant deadline;
    short awaited = 0;
  };

  void serve(const caf::actor& published);
  void accept_one();
  /// Advances the handshake. False once the peer has been accepted or refused.
  bool attend(PendingConnection& visitor, const caf::actor& published);
  void turn_away(const PendingConnection& visitor, std::string_view cause);

  std::optional<MutualTls> tls_;
  Descriptor listener_;
  std::list<PendingConnection> visitors_;
  Instant next_log_line_;
  std::thread thread_;
};

}  // namespace troupe
