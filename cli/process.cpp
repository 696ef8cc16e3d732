#include "cli/process.hpp"

#include <csignal>
#include <future>
#include <random>

#include <absl/strings/str_cat.h>
#include <caf/send.hpp>
#include <unistd.h>

#include "core/model/errors.hpp"
#include "core/model/names.hpp"
#include "messages/control.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

/// Time to drain writes and to hand the Lease over, and a little more.
constexpr Duration shutdown_deadline = 20s;

sigset_t awaited_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  return signals;
}

}  // namespace

void block_signals() {
  const auto signals = awaited_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
}

void wait_for_stop_signal() {
  const auto signals = awaited_signals();
  int received = 0;
  sigwait(&signals, &received);
}

void name_this_process(Environment& environment, const std::string& name) {
  if (!name.empty() && !is_object_name(name))
    throw InputError{cat("--instance-name must be a valid object name, in lower case; found ", in_quotes(name))};
  std::random_device entropy;
  environment.seed = (std::uint64_t{entropy()} << 32U) | entropy();
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  environment.identity = absl::StrCat(name.empty() ? instance_name_for(host.data()) : name, "_",
                                      absl::Hex(environment.seed, absl::kZeroPad16));
}

void run_until_stopped(const caf::actor& root, const std::function<void(bool is_hangup)>& attend) {
  const auto ended_cleanly = std::make_shared<std::promise<bool>>();
  auto outcome = ended_cleanly->get_future();
  root->attach_functor([ended_cleanly](const caf::error& reason) {
    ended_cleanly->set_value(!reason);
    if (reason) kill(getpid(), SIGTERM);
  });
  const auto signals = awaited_signals();
  for (int received = 0; received != SIGTERM && received != SIGINT;) {
    constexpr timespec poll_every{.tv_nsec = 500'000'000};
    received = sigtimedwait(&signals, nullptr, &poll_every);
    attend(received == SIGHUP);
  }
  log::info("stopping");
  caf::anon_send(root, Shutdown{});
  if (outcome.wait_for(shutdown_deadline) != std::future_status::ready || !outcome.get()) {
    // Unwinding would wait for actors that will never end.
    log::error("could not stop in order");
    std::_Exit(EXIT_FAILURE);
  }
}

}  // namespace troupe
