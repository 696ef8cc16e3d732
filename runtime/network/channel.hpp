#pragma once

#include <span>
#include <string>

#include <caf/io/scribe.hpp>

#include "runtime/network/mutual_tls.hpp"

namespace troupe {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_{number} {}
  Descriptor(Descriptor&& other) noexcept : number_{other.release()} {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor();

  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_;
};

/// A connection before it is handed to CAF. CAF's TLS module busy-loops while a peer stalls in the handshake, so the
/// handshake is done here, under a deadline, and CAF gets only authenticated peers.
class Channel {
 public:
  /// The socket must be non-blocking. `tls` is null for plain TCP. `dialed` is the peer's host for an outgoing
  /// connection, and empty for an accepted one.
  Channel(Descriptor socket, MutualTls* tls, const std::string& dialed = {})
      : socket_{std::move(socket)}, tls_{tls ? tls->start(socket_.get(), dialed) : nullptr}, accepts_{dialed.empty()} {}

  int socket() const { return socket_.get(); }
  /// Advances the handshake. Returns the poll events to wait for, or 0 once it is done. Throws std::runtime_error.
  short shake_hands();
  /// Hands the connection to CAF. The handshake must be done.
  caf::io::scribe_ptr into_scribe(caf::actor_system& system) &&;

 private:
  Descriptor socket_;
  TlsSession tls_;
  bool accepts_;
};

}  // namespace troupe
