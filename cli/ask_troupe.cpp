#include <nlohmann/json.hpp>

#include "adapters/codec/files.hpp"
#include "adapters/codec/limits.hpp"
#include "adapters/http/access.hpp"
#include "adapters/kube/api.hpp"
#include "adapters/kube/api_session.hpp"
#include "adapters/kube/kubeconfig.hpp"
#include "cli/commands.hpp"

namespace troupe {

void ask_troupe(const ServerAccess& access, const std::string& path,
                const std::function<void(const nlohmann::ordered_json&)>& use) {
  const auto url =
      normal_server_url(access.server.find("://") == std::string::npos ? "http://" + access.server : access.server);
  if (!url) throw InputError{"--server must be an http:// or https:// URL"};
  ApiSession troupe{{.server = *url,
                     .ca = {access.ca_file.empty() ? "" : read_file(access.ca_file, limits::config_bytes)},
                     .token = {access.token_file.empty() ? "" : read_token(access.token_file)}}};
  const auto reply = troupe.send({.path = path});
  if (reply.status == 0)
    throw std::runtime_error{
        cat("no troupe answers at ", *url, "; --server names the address that it listens on: ", reply.error)};
  if (!reply.ok()) throw std::runtime_error{ApiError::of(reply).message};
  try {
    use(nlohmann::ordered_json::parse(reply.body));
  } catch (const nlohmann::json::exception&) {
    throw std::runtime_error{cat("what answers at ", *url, " is not troupe")};
  }
}

}  // namespace troupe
