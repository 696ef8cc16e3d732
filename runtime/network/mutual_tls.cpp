#include "runtime/network/mutual_tls.hpp"

#include <algorithm>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "core/model/errors.hpp"
#include "core/model/names.hpp"
#include "core/model/text.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

void check_own_chain(SSL_CTX* context, const TlsFiles& files) {
  STACK_OF(X509)* chain = nullptr;
  SSL_CTX_get0_chain_certs(context, static_cast<void*>(&chain));
  const std::unique_ptr<X509_STORE_CTX, decltype(&X509_STORE_CTX_free)> check{X509_STORE_CTX_new(),
                                                                              X509_STORE_CTX_free};
  X509_STORE_CTX_init(check.get(), SSL_CTX_get_cert_store(context), SSL_CTX_get0_certificate(context), chain);
  if (X509_verify_cert(check.get()) != 1)
    throw InputError{cat(files.certificate, " is not valid under ", files.ca, ": ",
                         X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get())))};
}

std::shared_ptr<SSL_CTX> read_context(const TlsFiles& files) {
  if (files.certificate.empty() || files.key.empty() || files.ca.empty())
    throw InputError{"--cluster-cert-file, --cluster-key-file and --cluster-ca-file go together"};
  std::shared_ptr<SSL_CTX> owner{SSL_CTX_new(TLS_method()), SSL_CTX_free};
  auto* context = owner.get();
  const auto expect = [](int result, std::string_view what, const std::string& file) {
    if (result != 1) throw InputError{cat("cannot use ", file, " as ", what, ": ", tls_error())};
  };
  ERR_clear_error();
  // An encrypted key must fail, not prompt.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  expect(SSL_CTX_use_certificate_chain_file(context, files.certificate.c_str()), "the certificate", files.certificate);
  expect(SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM), "its key", files.key);
  expect(SSL_CTX_check_private_key(context), "its key", files.key);
  expect(SSL_CTX_load_verify_file(context, files.ca.c_str()), "the CA", files.ca);
  check_own_chain(context, files);
  SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  return owner;
}

}  // namespace

std::string tls_error() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const auto* reason = ERR_reason_error_string(code);
  return reason ? reason : "the connection was closed";
}

MutualTls::MutualTls(TlsFiles files)
    : files_{std::move(files)}, context_{read_context(files_)}, read_at_{Instant::clock::now()} {
  if (const auto bad = std::ranges::find_if_not(files_.peer_names, is_object_name); bad != files_.peer_names.end())
    throw InputError{cat("--cluster-peer-name must be a DNS name in lower case; found ", in_quotes(*bad))};
}

TlsSession MutualTls::start(int socket, const std::string& dialed) {
  const std::scoped_lock lock{mutex_};
  if (const auto now = Instant::clock::now(); now >= read_at_ + 1min) {
    read_at_ = now;
    try {
      context_ = read_context(files_);
    } catch (const InputError& error) {
      log::warn("the TLS files that were read earlier stay in use: ", error.what());
    }
  }
  TlsSession session{SSL_new(context_.get()), SSL_free};
  SSL_set_fd(session.get(), socket);
  auto names = files_.peer_names;
  if (names.empty() && !dialed.empty()) names.push_back(dialed);
  auto* checks = SSL_get0_param(session.get());
  for (const auto& name : names) {
    if (name != dialed || X509_VERIFY_PARAM_set1_ip_asc(checks, name.c_str()) != 1)
      X509_VERIFY_PARAM_add1_host(checks, name.data(), name.size());
  }
  dialed.empty() ? SSL_set_accept_state(session.get()) : SSL_set_connect_state(session.get());
  return session;
}

}  // namespace troupe
