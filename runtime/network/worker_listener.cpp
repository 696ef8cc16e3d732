#include "runtime/network/worker_listener.hpp"

#include <caf/io/basp_broker.hpp>
#include <caf/io/middleman.hpp>
#include <caf/send.hpp>
#include <netinet/in.h>
#include <poll.h>

#include "core/model/errors.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

constexpr Duration handshake_deadline = 3s;
/// Limits pending handshakes, so that unauthenticated peers cannot use up the file descriptors.
constexpr std::size_t most_visitors = 128;

Descriptor listen_on(const NetworkAddress& address, bool has_tls) {
  auto own = resolve(address).front();
  if (!has_tls && !own.is_loopback())
    throw InputError{
        "off loopback, --cluster-listen needs --cluster-cert-file, --cluster-key-file and --cluster-ca-file"};
  Descriptor listener{socket(own.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  const int on = 1;
  setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const int off = 0;
  if (own.storage.ss_family == AF_INET6) setsockopt(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  if (bind(listener.get(), own.get(), own.size) != 0 || listen(listener.get(), SOMAXCONN) != 0)
    throw std::system_error{errno, std::generic_category(), cat("cannot listen for workers on ", address.text())};
  return listener;
}

}  // namespace

WorkerListener::WorkerListener(const NetworkAddress& address, const TlsFiles& files)
    : listener_{listen_on(address, !files.empty())} {
  if (!files.empty()) tls_.emplace(files);
}

void WorkerListener::open(caf::actor published) {
  thread_ = std::thread{[this, actor = std::move(published)] { serve(actor); }};
}

void WorkerListener::close() {
  shutdown(listener_.get(), SHUT_RDWR);
  if (thread_.joinable()) thread_.join();
}

void WorkerListener::serve(const caf::actor& published) {
  for (;;) {
    std::vector<pollfd> waits{{listener_.get(), POLLIN}};
    for (const auto& visitor : visitors_) waits.push_back({visitor.channel.socket(), visitor.awaited});
    poll(waits.data(), waits.size(), visitors_.empty() ? -1 : 250);
    if ((waits.front().revents & POLLHUP) != 0) return;
    auto visitor = visitors_.begin();
    for (const auto& wait : std::span{waits}.subspan(1)) {
      const bool is_late = Instant::clock::now() > visitor->deadline;
      if (is_late) turn_away(*visitor, "it did not finish the handshake");
      visitor = is_late || (wait.revents != 0 && !attend(*visitor, published)) ? visitors_.erase(visitor)
                                                                               : std::next(visitor);
    }
    if (waits.front().revents != 0) accept_one();
  }
}

void WorkerListener::accept_one() {
  ResolvedAddress peer;
  Descriptor accepted{accept4(listener_.get(), peer.get(), &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC)};
  if (accepted.get() < 0) {
    // Avoid a busy loop: with no file descriptor left, poll would report the listener ready again at once.
    std::this_thread::sleep_for(100ms);
    return;
  }
  if (visitors_.size() == most_visitors) visitors_.pop_front();
  visitors_.push_back({{std::move(accepted), tls_ ? &*tls_ : nullptr},
                       peer.host(),
                       Instant::clock::now() + handshake_deadline,
                       POLLOUT});
}

bool WorkerListener::attend(PendingConnection& visitor, const caf::actor& published) {
  try {
    visitor.awaited = visitor.channel.shake_hands();
    if (visitor.awaited != 0) return true;
    auto& system = published.home_system();
    // The port is only CAF's key for the actor.
    caf::anon_send(system.middleman().named_broker<caf::io::basp_broker>(caf::atom("BASP")), caf::publish_atom::value,
                   std::move(visitor.channel).into_scribe(system), std::uint16_t{1},
                   caf::actor_cast<caf::strong_actor_ptr>(published), std::set<std::string>{});
  } catch (const std::runtime_error& error) {
    turn_away(visitor, error.what());
  }
  return false;
}

void WorkerListener::turn_away(const PendingConnection& visitor, std::string_view cause) {
  const auto now = Instant::clock::now();
  if (now < next_log_line_) return;
  next_log_line_ = now + 10s;
  log::warn("refused a connection to the cluster port from ", visitor.host, ": ", cause);
}

}  // namespace troupe
