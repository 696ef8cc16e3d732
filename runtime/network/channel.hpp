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

/// A connection on its way to CAF. CAF's own TLS module spins for as long as a peer stalls in the handshake, so the
/// handshake is done here, under a deadline, and CAF gets only peers that have proved who they are.
class Channel {
 public:
  /// The socket must not block. `tls` is null for none. `dialed` is the host that it leads to, or empty if it was
  /// accepted.
  Channel(Descriptor socket, MutualTls* tls, const std::string& dialed = {})
      : socket_{std::move(socket)}, tls_{tls ? tls->start(socket_.get(), dialed) : nullptr}, accepts_{dialed.empty()} {}

  int socket() const { return socket_.get(); }
  /// Goes as far as it can. Returns the poll events to wait for, or 0 once it is open. Throws std::runtime_error.
  short shake_hands();
  /// It must be open.
  caf::io::scribe_ptr into_scribe(caf::actor_system& system) &&;

 private:
  Descriptor socket_;
  TlsSession tls_;
  bool accepts_;
};

}  // namespace troupe
