#define CATCH_CONFIG_RUNNER
#include <csignal>

#include <catch2/catch.hpp>

#include "runtime/log.hpp"

int main(int argc, char** argv) {
  // The local servers write to connections that the client has dropped.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  troupe::log::configure(troupe::log::Level::error, troupe::log::Format::text);
  return Catch::Session{}.run(argc, argv);
}
