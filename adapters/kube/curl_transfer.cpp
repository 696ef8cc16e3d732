#include "adapters/kube/curl_transfer.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>

#include "adapters/kube/proxy.hpp"
#include "core/model/text.hpp"

namespace troupe {
namespace {

constexpr std::size_t max_reply_bytes = std::size_t{1} << 30U;

/// Without this, data sent to a peer that has vanished is retried for a quarter of an hour.
int limit_retransmission(void*, curl_socket_t socket, curlsocktype) {
  const int milliseconds = 45'000;
  setsockopt(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, &milliseconds, sizeof milliseconds);
  return CURL_SOCKOPT_OK;
}

CURLcode ignore_dates(CURL*, void* context, void*) {
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(static_cast<SSL_CTX*>(context)), X509_V_FLAG_NO_CHECK_TIME);
  return CURLE_OK;
}

std::string process_variable(const std::string& name) {
  const auto* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): troupe never sets one
  return value ? value : "";
}

class Url {
 public:
  explicit Url(const std::string& text) { curl_url_set(url_.get(), CURLUPART_URL, text.c_str(), 0); }

  std::string get(CURLUPart part, unsigned flags = 0) const {
    char* raw = nullptr;
    curl_url_get(url_.get(), part, &raw, flags);
    const std::unique_ptr<char, decltype(&curl_free)> owned{raw, curl_free};
    return raw ? raw : "";
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url_{curl_url(), curl_url_cleanup};
};

}  // namespace

CurlTransfer::CurlTransfer(const Connection& connection)
    : connection_{connection}, easy_{curl_easy_init(), curl_easy_cleanup} {
  if (!easy_) throw std::bad_alloc{};
  set(CURLOPT_ERRORBUFFER, error_.data());
  set(CURLOPT_WRITEFUNCTION, on_data);
  set(CURLOPT_WRITEDATA, this);
  set(CURLOPT_PREREQFUNCTION, on_connected);
  set(CURLOPT_PREREQDATA, this);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_PATH_AS_IS, 1L);
  set(CURLOPT_USERAGENT, "troupe");
  // No HTTP/2 multiplexing: a paused watch then buffers nothing, and a timeout closes only the dead connection.
  set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  // libcurl's minimum: request bodies are small, and every handle has its own buffer.
  set(CURLOPT_UPLOAD_BUFFERSIZE, 16384L);
  set(CURLOPT_CONNECTTIMEOUT, 15L);
  set(CURLOPT_TCP_KEEPALIVE, 1L);
  set(CURLOPT_TCP_KEEPIDLE, 30L);
  set(CURLOPT_TCP_KEEPINTVL, 5L);
  set(CURLOPT_SOCKOPTFUNCTION, limit_retransmission);
  // Below the time after which servers and load balancers drop idle connections.
  set(CURLOPT_MAXAGE_CONN, 50L);
  set_up_tls();
  set_up_address();
}

void CurlTransfer::set_up_tls() {
  set(CURLOPT_SSLVERSION, static_cast<long>(CURL_SSLVERSION_TLSv1_2));
  set(CURLOPT_SSL_VERIFYPEER, connection_.insecure ? 0L : 1L);
  set(CURLOPT_SSL_VERIFYHOST, connection_.insecure || connection_.skips_name ? 0L : 2L);
  if (connection_.skips_validity) set(CURLOPT_SSL_CTX_FUNCTION, ignore_dates);
  if (connection_.ca.empty()) return;

  // Otherwise the system's roots are trusted as well.
  set(CURLOPT_CAINFO, static_cast<const char*>(nullptr));
  set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
}

void CurlTransfer::set_up_address() {
  base_url_ = connection_.server;
  const Url url{connection_.server};
  const auto host = url.get(CURLUPART_HOST);
  const auto port = url.get(CURLUPART_PORT, CURLU_DEFAULT_PORT);
  const auto proxy = connection_.proxy.empty() ? proxy_for(url.get(CURLUPART_SCHEME), host, port, process_variable)
                                               : connection_.proxy;
  // With socks5h the proxy resolves names, as it does for kubectl. Empty values turn libcurl's own choice off.
  set(CURLOPT_PROXY, (proxy.starts_with("socks5:") ? "socks5h" + proxy.substr(6) : proxy).c_str());
  set(CURLOPT_NOPROXY, "");
  if (connection_.tls_server_name.empty()) return;
  // libcurl verifies the name in the URL, so that name goes there, and the connection is sent to the real host.
  const auto authority = cat(host, ":", port);
  auto path = url.get(CURLUPART_PATH);
  base_url_ = cat("https://", connection_.tls_server_name, path == "/" ? "" : path);
  host_header_ = "Host: " + authority;
  append(connect_to_, "::" + authority);
  set(CURLOPT_CONNECT_TO, connect_to_.get());
}

void CurlTransfer::prepare(RequestId id, HttpRequest request, const Identity& identity, const std::string& authority,
                           bool fresh_connection) {
  id_ = id;
  request_ = std::move(request);
  sent_ = false;
  paused_ = false;
  error_[0] = '\0';
  received_.clear();
  set(CURLOPT_URL, (base_url_ + request_.path).c_str());
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(std::chrono::ceil<std::chrono::milliseconds>(request_.timeout).count()));
  set(CURLOPT_FRESH_CONNECT, fresh_connection ? 1L : 0L);
  set(CURLOPT_CUSTOMREQUEST, std::string{request_.method}.c_str());

  headers_.reset();
  append(headers_, cat("Accept: ", request_.accept));
  if (request_.body.empty()) {
    set(CURLOPT_HTTPGET, 1L);
  } else {
    set(CURLOPT_POSTFIELDSIZE, static_cast<long>(request_.body.size()));
    set(CURLOPT_POSTFIELDS, request_.body.data());
    append(headers_, cat("Content-Type: ", request_.content_type));
    append(headers_, "Expect:");
  }
  if (!identity.token.empty()) append(headers_, "Authorization: Bearer " + identity.token);
  if (!host_header_.empty()) append(headers_, host_header_);
  if (!connection_.basic_authorization.empty()) append(headers_, "Authorization: " + connection_.basic_authorization);
  for (const auto& header : connection_.impersonation) append(headers_, header);
  for (const auto& [name, value] : request_.headers) append(headers_, cat(name, ": ", value));
  if (!request_.token_header.empty() && !identity.token.empty())
    append(headers_, cat(request_.token_header, ": ", identity.token));
  set(CURLOPT_HTTPHEADER, headers_.get());

  // libcurl reuses a connection only with the certificates that it was made with.
  if (authority_ != authority) set_blob(CURLOPT_CAINFO_BLOB, authority_ = authority);
  if (certificate_ != identity.certificate + identity.key) {
    certificate_ = identity.certificate + identity.key;
    set_blob(CURLOPT_SSLCERT_BLOB, identity.certificate);
    set_blob(CURLOPT_SSLKEY_BLOB, identity.key);
  }
}

std::string CurlTransfer::take_part() {
  return request_.stream && !received_.empty() && status() == 200 ? std::exchange(received_, {}) : std::string{};
}

void CurlTransfer::pause(bool paused) {
  if (std::exchange(paused_, paused) && !paused) curl_easy_pause(easy_.get(), CURLPAUSE_CONT);
}

HttpReply CurlTransfer::finish(CURLcode result) {
  HttpReply reply{.id = id_, .body = std::exchange(received_, {}), .sent = sent_};
  if (result != CURLE_OK) {
    reply.error = error_[0] != '\0' ? error_.data() : curl_easy_strerror(result);
    reply.body.clear();
    return reply;
  }
  reply.status = static_cast<int>(status());
  curl_off_t seconds = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_RETRY_AFTER, &seconds);
  reply.retry_after = std::chrono::seconds{std::clamp<curl_off_t>(seconds, 0, 600)};
  for (const auto* name : request_.wanted_headers) {
    if (curl_header* found = nullptr; curl_easy_header(easy_.get(), name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK)
      reply.headers[name] = found->value;
  }
  return reply;
}

std::size_t CurlTransfer::on_data(char* data, std::size_t, std::size_t size, void* self) {
  auto& transfer = *static_cast<CurlTransfer*>(self);
  if (transfer.paused_) return CURL_WRITEFUNC_PAUSE;
  if (transfer.received_.size() + size > max_reply_bytes) return 0;
  transfer.received_.append(data, size);
  return size;
}

/// Checks leadership just before the request is sent, which may be long after it was queued if the process was frozen.
int CurlTransfer::on_connected(void* self, char*, char*, int, int) {
  auto& transfer = *static_cast<CurlTransfer*>(self);
  const auto& request = transfer.request_;
  if (std::chrono::steady_clock::now() >= std::min(request.not_after, request.permit ? request.permit->load() : never))
    return CURL_PREREQFUNC_ABORT;
  transfer.sent_ = true;
  return CURL_PREREQFUNC_OK;
}

Duration CurlTransfer::elapsed() const {
  curl_off_t microseconds = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_TOTAL_TIME_T, &microseconds);
  return std::chrono::microseconds{microseconds};
}

long CurlTransfer::status() const {
  long code = 0;
  curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &code);
  return code;
}

void CurlTransfer::set_blob(CURLoption option, const std::string& pem) {
  curl_blob blob{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_COPY};
  set(option, pem.empty() ? nullptr : &blob);
}

void CurlTransfer::append(List& list, const std::string& line) {
  auto* head = curl_slist_append(list.get(), line.c_str());
  if (!head) throw std::bad_alloc{};
  if (!list) list.reset(head);
}

}  // namespace troupe
