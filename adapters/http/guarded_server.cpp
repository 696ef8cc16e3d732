#include "adapters/http/guarded_server.hpp"

#include <fcntl.h>
#include <openssl/err.h>
#include <poll.h>

#include "core/model/errors.hpp"
#include "core/model/text.hpp"
#include "core/model/time.hpp"

namespace troupe {
namespace {

constexpr std::size_t header_bytes = 32 << 10;
constexpr Duration header_time = 10s;
constexpr Duration body_time = 60s;
/// How long a write may block on a client that is not reading.
constexpr Duration write_time = 10s;

thread_local std::vector<std::shared_ptr<void>> held_by_connection;
thread_local socket_t connection_socket = -1;

Instant real_now() { return std::chrono::steady_clock::now(); }

}  // namespace

class GuardedServer::Peer final : public httplib::Stream {
 public:
  Peer(socket_t socket, SSL_CTX* tls) : socket_{socket}, tls_{tls ? SSL_new(tls) : nullptr, SSL_free} {
    fcntl(socket_, F_SETFL, fcntl(socket_, F_GETFL) | O_NONBLOCK);
    if (!tls_) return;
    SSL_set_fd(tls_.get(), socket_);
    SSL_set_accept_state(tls_.get());
  }

  /// Call once the request's headers have been read.
  void expect_body(std::size_t bytes) {
    budget_ = bytes;
    deadline_ = real_now() + body_time;
  }

  bool is_waited_for() const { return waiting_; }
  void cut() const { ::shutdown(socket_, SHUT_RDWR); }

  /// Closing with unread bytes would reset the connection, and the peer might lose the reply.
  void part() {
    if (tls_) SSL_shutdown(tls_.get());
    ::shutdown(socket_, SHUT_WR);
    for (const auto until = real_now() + 1s;
         await(POLLIN, until) && recv(socket_, buffer_.data(), buffer_.size(), 0) > 0;) {
    }
  }

  bool is_readable() const override { return true; }

  bool is_writable() const override {
    pollfd state{socket_, POLLRDHUP};
    return !is_streaming_ || poll(&state, 1, 0) == 0;
  }

  ssize_t read(char* into, std::size_t size) override {
    if (unread_.empty()) {
      const auto got = transfer(POLLIN, deadline_, [&] {
        return tls_ ? SSL_read(tls_.get(), buffer_.data(), static_cast<int>(buffer_.size()))
                    : recv(socket_, buffer_.data(), buffer_.size(), 0);
      });
      if (got <= 0) return got;
      unread_ = {buffer_.data(), static_cast<std::size_t>(got)};
    }
    const auto taken = unread_.copy(into, std::min(size, budget_));
    unread_.remove_prefix(taken);
    budget_ -= taken;
    return taken == 0 ? -1 : static_cast<ssize_t>(taken);
  }

  ssize_t write(const char* from, std::size_t size) override {
    const auto part = std::min<std::size_t>(size, 1 << 16);
    is_streaming_ |= std::string_view{from, part}.starts_with("HTTP/1.1 200") &&
                     std::string_view{from, part}.find("chunked") != std::string_view::npos;
    return size == 0 ? 0 : transfer(POLLOUT, real_now() + write_time, [&] {
      return tls_ ? SSL_write(tls_.get(), from, static_cast<int>(part)) : send(socket_, from, part, MSG_NOSIGNAL);
    });
  }

  void get_remote_ip_and_port(std::string&, int&) const override {}
  void get_local_ip_and_port(std::string&, int&) const override {}
  socket_t socket() const override { return socket_; }

 private:
  template <class Attempt>
  ssize_t transfer(short event, Instant until, Attempt attempt) {
    while (true) {
      ERR_clear_error();
      const ssize_t moved = attempt();
      if (moved > 0 || (moved == 0 && !tls_)) return moved;
      const int error = tls_ ? SSL_get_error(tls_.get(), static_cast<int>(moved)) : 0;
      if (tls_ ? error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE : errno != EAGAIN && errno != EINTR)
        return -1;
      if (tls_) event = error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT;
      if (!await(event, until)) return -1;
    }
  }

  bool await(short event, Instant until) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - real_now()).count();
    pollfd state{socket_, event};
    waiting_ = true;
    const bool is_ready = left > 0 && poll(&state, 1, static_cast<int>(left)) != 0;
    waiting_ = false;
    return is_ready;
  }

  socket_t socket_;
  std::unique_ptr<SSL, decltype(&SSL_free)> tls_;
  std::array<char, 16 << 10> buffer_{};
  std::string_view unread_;
  std::size_t budget_ = header_bytes;
  Instant deadline_ = real_now() + header_time;
  std::atomic<bool> waiting_ = false;
  /// A client that has stopped sending counts as disconnected only while streaming.
  bool is_streaming_ = false;
};

class GuardedServer::Threads final : public httplib::TaskQueue {
 public:
  explicit Threads(GuardedServer& server) : server_{server} {}

  void enqueue(std::function<void()> serve) override {
    std::unique_lock lock{server_.mutex_};
    while (server_.threads_ >= most_connections) {
      const auto slowest = std::ranges::find_if(server_.peers_, &Peer::is_waited_for);
      if (slowest != server_.peers_.end()) (*slowest)->cut();
      server_.thread_ended_.wait_for(lock, 10ms);
    }
    ++server_.threads_;
    std::thread{[&server = server_, serve = std::move(serve)] {
      serve();
      std::unique_lock ending{server.mutex_};
      --server.threads_;
      std::notify_all_at_thread_exit(server.thread_ended_, std::move(ending));
    }}.detach();
  }

  void shutdown() override {
    std::unique_lock lock{server_.mutex_};
    server_.closing_ = true;
    for (const auto* peer : server_.peers_) peer->cut();
    server_.thread_ended_.wait(lock, [&] { return server_.threads_ == 0; });
  }

 private:
  GuardedServer& server_;
};

GuardedServer::GuardedServer(const std::string& certificate_file, const std::string& key_file) {
  new_task_queue = [this] { return new Threads{*this}; };
  if (certificate_file.empty() && key_file.empty()) return;
  if (certificate_file.empty() || key_file.empty())
    throw InputError{"--tls-cert-file and --tls-private-key-file go together"};
  tls_ = {SSL_CTX_new(TLS_server_method()), SSL_CTX_free};
  SSL_CTX_set_min_proto_version(tls_.get(), TLS1_2_VERSION);
  SSL_CTX_set_default_passwd_cb(tls_.get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(tls_.get(), certificate_file.c_str()) != 1)
    throw InputError{cat("cannot read a PEM certificate from ", certificate_file)};
  if (SSL_CTX_use_PrivateKey_file(tls_.get(), key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls_.get()) != 1)
    throw InputError{cat("cannot read that certificate's key, unencrypted and in PEM, from ", key_file)};
}

GuardedServer::~GuardedServer() = default;

void GuardedServer::hold(std::shared_ptr<void> held) { held_by_connection.push_back(std::move(held)); }

socket_t GuardedServer::own_socket() { return connection_socket; }

void GuardedServer::widen_backlog() { ::listen(svr_sock_, SOMAXCONN); }

bool GuardedServer::process_and_close_socket(socket_t socket) {
  Peer peer{connection_socket = socket, tls_.get()};
  std::unique_lock lock{mutex_};
  const auto entry = peers_.insert(peers_.end(), &peer);
  if (closing_) peer.cut();
  lock.unlock();

  bool closed = false;
  const bool served = process_request(peer, true, closed, [&](httplib::Request& request) {
    // httplib would compress at a great cost in CPU, slice replies, and parse forms.
    for (const auto* header : {"Accept-Encoding", "Content-Type"}) request.headers.erase(header);
    request.ranges.clear();
    if (!request.has_header("Content-Length") && !request.has_header("Transfer-Encoding"))
      request.set_header("Content-Length", "0");
    peer.expect_body(body_limit(request));
  });
  held_by_connection.clear();
  peer.part();

  lock.lock();
  peers_.erase(entry);
  close(socket);
  return served;
}

}  // namespace troupe
