#include "cli/troupe_client.hpp"

#include <cstdlib>

#include <nlohmann/json.hpp>

#include "adapters/codec/files.hpp"
#include "adapters/codec/limits.hpp"
#include "adapters/kube/api.hpp"
#include "adapters/kube/kubeconfig.hpp"
#include "adapters/kube/leader_proxy.hpp"

namespace troupe {
namespace {

/// Empty to go through the API server. Flags go before the environment.
std::string server_address(const ServerAccess& access) {
  if (!access.server.empty()) return access.server;
  const auto& [release, lease, ns, port, scheme] = access.installation;
  if (!cat(access.cluster.kubeconfig, access.cluster.context, access.cluster.master, release, lease, ns, port, scheme)
           .empty())
    return {};
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread has started yet
  if (const auto* address = std::getenv("TROUPE_SERVER"); address && *address != '\0') return address;
  return access.prefers_cluster ? "" : ServerOptions{}.listen;
}

}  // namespace

TroupeClient::TroupeClient(const ServerAccess& access) {
  const auto token = access.token_file.empty() ? "" : read_token(access.token_file);
  const auto address = server_address(access);
  if (address.empty()) {
    const auto connection = connect(access.cluster);
    if (!connection.default_namespace.empty()) default_namespace_ = connection.default_namespace;
    send_ = std::bind_front(&LeaderProxy::send, std::make_shared<LeaderProxy>(connection, access.installation, token));
    return;
  }
  const auto url = normal_server_url(address.find("://") == std::string::npos ? "http://" + address : address);
  if (!url) throw InputError{"--server must be an http:// or https:// URL"};
  place_ = "at " + *url;
  const auto sessions = std::make_shared<SessionPool>(
      Connection{.server = *url,
                 .ca = {access.ca_file.empty() ? "" : read_file(access.ca_file, limits::config_bytes)},
                 .token = {token}});
  send_ = [sessions, place = place_](const HttpRequest& request) {
    auto reply = sessions->send(request);
    if (reply.status != 0) return reply;
    throw std::runtime_error{cat("no troupe answers ", place,
                                 "; --server names the address that it listens on, and `kubectl troupe` finds one in "
                                 "a cluster: ",
                                 reply.error)};
  };
}

void TroupeClient::get(const std::string& path, const std::function<void(const nlohmann::ordered_json&)>& use) const {
  const auto reply = send({.path = path});
  if (!reply.ok()) throw std::runtime_error{ApiError::of(reply).message};
  try {
    use(nlohmann::ordered_json::parse(reply.body));
  } catch (const nlohmann::json::exception&) {
    throw std::runtime_error{cat("what answers ", place_, " is not troupe")};
  }
}

}  // namespace troupe
