#include "runtime/network/channel.hpp"

#include <caf/actor_system.hpp>
#include <caf/io/middleman.hpp>
#include <caf/io/network/default_multiplexer.hpp>
#include <caf/io/network/stream_impl.hpp>
#include <caf/policy/tcp.hpp>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace troupe {
namespace {

namespace net = caf::io::network;

/// Sent by the server. In TLS 1.3 nothing else tells the client that its certificate was accepted.
constexpr char admitted = '+';

/// How CAF's stream reads and writes a channel.
struct ChannelPolicy {
  net::rw_state read_some(std::size_t& done, int socket, void* bytes, std::size_t size) const {
    if (!tls) return caf::policy::tcp::read_some(done, socket, bytes, size);
    ERR_clear_error();
    return outcome(SSL_read_ex(tls.get(), bytes, size, &done), done);
  }

  net::rw_state write_some(std::size_t& done, int socket, const void* bytes, std::size_t size) const {
    if (!tls) return caf::policy::tcp::write_some(done, socket, bytes, size);
    ERR_clear_error();
    return outcome(SSL_write_ex(tls.get(), bytes, size, &done), done);
  }

  bool must_read_more(int, std::size_t) const { return tls && SSL_pending(tls.get()) > 0; }

  net::rw_state outcome(int result, std::size_t& done) const {
    if (result == 1) return net::rw_state::success;
    done = 0;
    const int error = SSL_get_error(tls.get(), result);
    return error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE ? net::rw_state::success
                                                                         : net::rw_state::failure;
  }

  TlsSession tls;
};

class ChannelScribe final : public caf::io::scribe {
 public:
  ChannelScribe(net::default_multiplexer& loop, int socket, TlsSession tls)
      : scribe{net::conn_hdl_from_socket(socket)}, stream_{loop, socket, ChannelPolicy{std::move(tls)}} {}

  void configure_read(caf::io::receive_policy::config config) override {
    stream_.configure_read(config);
    stream_.activate(this);
  }

  /// Not graceful: CAF would keep unsent data for a frozen peer for ever, and block the exit.
  void graceful_shutdown() override {
    shutdown(stream_.fd(), SHUT_RDWR);
    detach(&stream_.backend(), false);
  }

  void ack_writes(bool enable) override { stream_.ack_writes(enable); }
  std::vector<char>& wr_buf() override { return stream_.wr_buf(); }
  std::vector<char>& rd_buf() override { return stream_.rd_buf(); }
  void flush() override { stream_.flush(this); }
  std::string addr() const override { return {}; }
  std::uint16_t port() const override { return 0; }
  void add_to_loop() override { stream_.activate(this); }
  void remove_from_loop() override { stream_.passivate(); }

 private:
  net::stream_impl<ChannelPolicy> stream_;
};

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

short Channel::shake_hands() {
  const ChannelPolicy policy{tls_};
  std::size_t done = 0;
  char greeting = admitted;
  const auto state =
      accepts_ ? policy.write_some(done, socket(), &greeting, 1) : policy.read_some(done, socket(), &greeting, 1);
  if (state == net::rw_state::failure) {
    const auto verdict = tls_ ? SSL_get_verify_result(tls_.get()) : X509_V_OK;
    throw std::runtime_error{verdict == X509_V_OK ? tls_error()
                                                  : std::string{"its certificate is not accepted: "} +
                                                        X509_verify_cert_error_string(verdict)};
  }
  if (greeting != admitted) throw std::runtime_error{"what answers is not troupe's cluster port"};
  if (done == 1) return 0;
  const bool writes_next = tls_ ? SSL_want_write(tls_.get()) : accepts_;
  return writes_next ? POLLOUT : POLLIN;
}

caf::io::scribe_ptr Channel::into_scribe(caf::actor_system& system) && {
  auto& loop = dynamic_cast<net::default_multiplexer&>(system.middleman().backend());
  return caf::make_counted<ChannelScribe>(loop, socket_.release(), std::move(tls_));
}

}  // namespace troupe
