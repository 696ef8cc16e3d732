#pragma once

#include "adapters/kube/exec_plugin.hpp"

namespace troupe {

/// Reloads credentials as files are rotated and exec plugin tokens expire. It blocks, so use it only on the transport's
/// thread.
class Credentials {
 public:
  static constexpr Duration reread_every = 1min;

  /// `connection` must outlive this object.
  explicit Credentials(const Connection& connection)
      : connection_{connection}, identity_{connection.token.data, connection.certificate.data, connection.key.data} {}

  /// Throws std::runtime_error if the credentials cannot be loaded.
  const Identity& current(Instant now, WallTime date);
  /// Call it after a 401, so that the credentials are reloaded.
  void rejected() { was_rejected_ = true; }
  /// The CA bundle. Its file is reloaded every minute.
  const std::string& authority(Instant now);
  /// Call it when the server's certificate fails verification, since the CA file may just have been rotated.
  void distrusted() { authority_good_until_ = Instant::min(); }

  /// Kills a running exec plugin. Safe to call from any thread.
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
