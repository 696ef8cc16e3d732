#define CATCH_CONFIG_RUNNER
#include <csignal>

#include <catch2/catch.hpp>

#include "runtime/log.hpp"

int main(int argc, char** argv) {
  // The local servers write to connections that the client has dropped.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  troupe::log::configure(troupe::log::Level::error, troupe::log::Format::text);
  Catch::Session session;
  // Both are failures. The command line takes only one of them.
  session.configData().warnings =
      // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags.
      static_cast<Catch::WarnAbout::What>(Catch::WarnAbout::NoAssertions | Catch::WarnAbout::NoTests);
  return session.run(argc, argv);
}
