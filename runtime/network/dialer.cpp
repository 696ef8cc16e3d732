#include "runtime/network/dialer.hpp"

#include <caf/io/basp_broker.hpp>
#include <caf/io/middleman.hpp>
#include <caf/scoped_actor.hpp>
#include <poll.h>

#include "core/model/errors.hpp"
#include "runtime/log.hpp"
#include "runtime/network/channel.hpp"

namespace troupe {
namespace {

constexpr Duration redial_pause = 250ms;
constexpr std::chrono::milliseconds answer_deadline = 2s;

bool is_ready(int socket, short events) {
  pollfd wait{socket, events};
  return poll(&wait, 1, static_cast<int>(answer_deadline.count())) > 0;
}

Descriptor connect_to_any(std::vector<ResolvedAddress> peers) {
  int error = 0;
  for (auto& peer : peers) {
    Descriptor connection{socket(peer.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    error = connect(connection.get(), peer.get(), peer.size) == 0 ? 0 : errno;
    socklen_t size = sizeof error;
    if (error == EINPROGRESS && is_ready(connection.get(), POLLOUT))
      getsockopt(connection.get(), SOL_SOCKET, SO_ERROR, &error, &size);
    if (error == 0) return connection;
  }
  throw std::runtime_error{std::generic_category().message(error == EINPROGRESS ? ETIMEDOUT : error)};
}

std::vector<ResolvedAddress> resolve_for(const NetworkAddress& address, bool has_tls) {
  auto peers = resolve(address);
  if (!has_tls && !std::ranges::all_of(peers, &ResolvedAddress::is_loopback))
    throw InputError{"off loopback, --join needs --cluster-cert-file, --cluster-key-file and --cluster-ca-file"};
  return peers;
}

}  // namespace

Dialer::Dialer(std::string address, MutualTls* tls)
    : text_{std::move(address)}, address_{NetworkAddress::parse(text_, "--join")}, tls_{tls} {
  if (!tls_) resolve_for(address_, false);
}

void Dialer::start(caf::actor_system& system, std::function<void(caf::actor)> on_reached) {
  thread_ = std::thread{[this, &system, then = std::move(on_reached)] {
    std::string last_failure;
    for (bool goes_on = true; goes_on; goes_on = await_redial()) {
      try {
        then(reach(system));
        last_failure.clear();
      } catch (const std::exception& error) {
        if (std::exchange(last_failure, error.what()) != last_failure)
          log::warn("cannot join ", text_, ": ", last_failure, "; trying on");
        redial();
      }
    }
  }};
}

void Dialer::redial() {
  const std::scoped_lock lock{mutex_};
  is_wanted_ = true;
  changed_.notify_all();
}

void Dialer::stop() {
  {
    const std::scoped_lock lock{mutex_};
    is_stopping_ = true;
    changed_.notify_all();
  }
  if (thread_.joinable()) thread_.join();
}

bool Dialer::await_redial() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return is_wanted_ || is_stopping_; });
  changed_.wait_for(lock, redial_pause, [this] { return is_stopping_; });
  is_wanted_ = false;
  return !is_stopping_;
}

caf::actor Dialer::reach(caf::actor_system& system) {
  Channel channel{connect_to_any(resolve_for(address_, tls_ != nullptr)), tls_, address_.host};
  while (const auto awaited = channel.shake_hands()) {
    if (!is_ready(channel.socket(), awaited))
      throw std::runtime_error{tls_ ? "it does not answer" : "it does not answer, or wants TLS"};
  }
  caf::actor published;
  const caf::scoped_actor caller{system};
  caller
      ->request(system.middleman().named_broker<caf::io::basp_broker>(caf::atom("BASP")), answer_deadline,
                caf::connect_atom::value, std::move(channel).into_scribe(system),
                static_cast<std::uint16_t>(address_.port))
      .receive([&](const caf::node_id&, const caf::strong_actor_ptr& actor,
                   const std::set<std::string>&) { published = caf::actor_cast<caf::actor>(actor); },
               [](const caf::error&) {});
  if (!published) throw std::runtime_error{"it hung up"};
  return published;
}

}  // namespace troupe
