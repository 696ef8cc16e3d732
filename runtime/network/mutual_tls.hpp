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
  /// A peer's certificate must be for one of these. With none, that of a dialed peer must be for its host.
  std::vector<std::string> peer_names;

  bool empty() const { return certificate.empty() && key.empty() && ca.empty(); }
};

using TlsSession = std::shared_ptr<SSL>;

/// TLS 1.3 in which each side must show a certificate from the one CA. Safe to use from any thread.
class MutualTls {
 public:
  /// Throws InputError unless the files can be read, and fit together.
  explicit MutualTls(TlsFiles files);

  /// The files are read again once a minute. If they have become unusable, the last good ones stay.
  /// `dialed` is the host that the socket leads to, or empty if it was accepted.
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
