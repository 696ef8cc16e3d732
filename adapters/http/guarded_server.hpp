#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include <httplib.h>

namespace troupe {

/// httplib's server on connections that no client can hold for long. Each has a thread, one request, a deadline and a
/// byte limit. At the connection limit, the oldest one blocked on its client is closed, so a new one is always served.
class GuardedServer final : public httplib::Server {
 public:
  static constexpr std::size_t most_connections = 256;

  /// TLS is on if the files are named. Throws InputError if they cannot be used.
  GuardedServer(const std::string& certificate_file, const std::string& key_file);
  ~GuardedServer() override;

  /// The most that a request's body may hold.
  std::function<std::size_t(const httplib::Request&)> body_limit;

  /// Keeps `held` until the calling thread's connection ends.
  static void hold(std::shared_ptr<void> held);
  /// The socket of the calling thread's connection.
  static socket_t own_socket();

  /// Call after binding the socket.
  void widen_backlog();

 private:
  class Peer;
  class Threads;

  bool process_and_close_socket(socket_t socket) override;

  std::shared_ptr<SSL_CTX> tls_;
  std::mutex mutex_;
  std::condition_variable thread_ended_;
  std::size_t threads_ = 0;
  bool closing_ = false;
  /// Oldest first.
  std::list<Peer*> peers_;
};

}  // namespace troupe
