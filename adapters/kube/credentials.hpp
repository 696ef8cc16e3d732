#pragma once

#include "adapters/kube/exec_plugin.hpp"

namespace troupe {

/// Keeps the identity current as files rotate and plugins' credentials expire. It blocks, so it belongs to the
/// transport's thread.
class Credentials {
 public:
  static constexpr Duration reread_every = 1min;

  /// The connection must outlive it.
  explicit Credentials(const Connection& connection)
      : connection_{connection}, identity_{connection.token.data, connection.certificate.data, connection.key.data} {}

  /// Throws std::runtime_error if there is none to be had.
  const Identity& current(Instant now, WallTime date);
  /// The server answered 401 to the identity.
  void rejected() { was_rejected_ = true; }
  /// The certificates that vouch for the server. Their file is read again every minute.
  const std::string& authority(Instant now);
  /// The server's certificate was refused, so that file may have just been replaced.
  void distrusted() { authority_good_until_ = Instant::min(); }

  /// From any thread: gives up on a plugin that is running.
  void cancel() { cancelled_ = true; }

 private:
  void load(Instant now, WallTime date);

  const Connection& connection_;
  Identity identity_;
  std::string authority_ = connection_.ca.data;
  Instant authority_good_until_ = Instant::min();
  std::optional<Instant> loaded_at_;
  Instant good_until_ = Instant::min();
  bool was_rejected_ = false;
  std::string error_;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace troupe
