#pragma once

#include <memory>
#include <mutex>
#include <string>

#include <openssl/types.h>

#include "core/model/time.hpp"

namespace troupe {

struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string ca;

  bool empty() const { return certificate.empty() && key.empty() && ca.empty(); }
};

using TlsSession = std::shared_ptr<SSL>;

/// TLS 1.3 in which each side must show a certificate from the one CA. Safe to use from any thread.
class MutualTls {
 public:
  /// Throws InputError unless the files can be read, and fit together.
  explicit MutualTls(TlsFiles files);

  /// The files are read again once a minute. If they have become unusable, the last good ones stay.
  TlsSession start(int socket, bool accepts);

 private:
  TlsFiles files_;
  std::mutex mutex_;
  std::shared_ptr<SSL_CTX> context_;
  Instant read_at_;
};

/// The cause of this thread's last failure in OpenSSL.
std::string tls_error();

}  // namespace troupe
