#include "cli/commands.hpp"
#include "cli/process.hpp"
#include "cli/troupe_client.hpp"
#include "runtime/network/address.hpp"

namespace troupe {

void serve_page(const ServerAccess& access, const std::string& listen, std::ostream& out) {
  const auto host = NetworkAddress::parse(listen, "--listen").host;
  if (!is_loopback_name(host)) throw InputError{"--listen must be on loopback, since the page acts with your rights"};
  // A fault should show here, not in the browser. This client's threads must end before signals are blocked.
  TroupeClient{access}.get("/api/v1/viewer", [](const nlohmann::ordered_json&) {});

  block_signals();
  const TroupeClient troupe{access};
  Environment environment;
  const HttpServer server{
      {.listen = listen}, environment, {.relay = [&](const HttpRequest& request) { return troupe.send(request); }}};
  out << "serving http://" << NetworkAddress{host, server.port()}.text() << "/ until Ctrl-C\n" << std::flush;
  wait_for_stop_signal();
}

}  // namespace troupe
