#pragma once

#include "actors/control/control.hpp"
#include "adapters/http/http_server.hpp"
#include "cli/process.hpp"

namespace troupe {

class WorkerListener;

/// The actors on real time, behind the HTTP server.
struct ServiceOptions {
  ManagerOptions manager;
  ServerOptions server;
  ObjectSource* objects = nullptr;
  /// It is read again on SIGHUP, and when it changes. Empty for none.
  std::string config_file;
  /// Called with the server's port once the actors are running.
  std::function<void(int port)> on_started;
  /// Called once the actors have stopped, to release any handles to them.
  std::function<void()> on_stopped;
  /// Null if it takes no workers.
  WorkerListener* gate = nullptr;
  Delegation delegation;
};

/// Returns once SIGTERM or SIGINT has stopped it.
void serve(ServiceOptions service, Environment& environment);

}  // namespace troupe
