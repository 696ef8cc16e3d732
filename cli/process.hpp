#pragma once

#include <functional>
#include <string>

#include <caf/actor.hpp>

#include "runtime/environment.hpp"

namespace troupe {

// Startup and shutdown of the long-running subcommands.

/// Call it before any thread starts, so that only the functions below see the signals.
void block_signals();

/// For a process without actors.
void wait_for_stop_signal();

/// Sets the identity and the seed. An empty `name` means the host name. Throws InputError.
void name_this_process(Environment& environment, const std::string& name);

/// Waits for SIGTERM or SIGINT, sends the root actor Shutdown, and returns once it has ended. Meanwhile `attend` is
/// called twice a second, and told whether SIGHUP has come.
void run_until_stopped(const caf::actor& root, const std::function<void(bool is_hangup)>& attend);

}  // namespace troupe
