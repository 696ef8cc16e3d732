#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <openssl/types.h>

#include "core/model/time.hpp"

namespace troupe {

struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string ca;
  /// A peer's certificate must match one of these names. If empty, a server's must match the host that was dialed.
  std::vector<std::string> peer_names;

  bool empty() const { return certificate.empty() && key.empty() && ca.empty(); }
};

using TlsSession = std::shared_ptr<SSL>;

/// TLS 1.3 in which each side must show a certificate from the one CA. Safe to use from any thread.
class MutualTls {
 public:
  /// Throws InputError unless the files can be read, and fit together.
  explicit MutualTls(TlsFiles files);

  /// The files are reloaded once a minute. If they have become unusable, the last good ones stay in use.
  /// `dialed` is the peer's host for an outgoing connection, and empty for an accepted one.
  TlsSession start(int socket, const std::string& dialed);

 private:
  TlsFiles files_;
  std::mutex mutex_;
  std::shared_ptr<SSL_CTX> context_;
  Instant read_at_;
};

/// The cause of this thread's last failure in OpenSSL.
std::string tls_error();

}  // namespace troupe
