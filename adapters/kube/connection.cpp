#include "adapters/kube/connection.hpp"

#include <absl/strings/str_split.h>

#include "adapters/codec/files.hpp"
#include "adapters/codec/limits.hpp"
#include "adapters/kube/kubeconfig.hpp"
#include "core/model/errors.hpp"
#include "core/model/text.hpp"

namespace troupe {
namespace {

std::string variable(const ConnectionSource& source, const std::string& name) {
  const auto found = source.environment.find(name);
  return found == source.environment.end() ? "" : found->second;
}

std::vector<std::filesystem::path> kubeconfig_files(const ConnectionSource& source) {
  if (!source.kubeconfig.empty()) return {source.kubeconfig};
  std::vector<std::string> candidates = absl::StrSplit(variable(source, "KUBECONFIG"), ':', absl::SkipEmpty{});
  if (const auto home = variable(source, "HOME"); candidates.empty() && !home.empty())
    candidates.push_back(home + "/.kube/config");
  std::vector<std::filesystem::path> files;
  for (const auto& candidate : candidates) {
    if (std::error_code unknown; std::filesystem::exists(candidate, unknown) || unknown) files.emplace_back(candidate);
  }
  return files;
}

Connection in_cluster(const ConnectionSource& source) {
  const auto host = variable(source, "KUBERNETES_SERVICE_HOST");
  const auto port = variable(source, "KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) {
    throw InputError{"no cluster to connect to: pass --kubeconfig, set KUBECONFIG, or run troupe in a pod"};
  }
  return {.server = cat("https://", host.find(':') == std::string::npos ? host : cat("[", host, "]"), ":", port),
          .ca = {read_file(source.service_account / "ca.crt", limits::config_bytes), source.service_account / "ca.crt"},
          .token = {.file = source.service_account / "token"}};
}

}  // namespace

Connection load_connection(const ConnectionSource& source) {
  const auto files = kubeconfig_files(source);
  if (files.empty() && !source.context.empty()) throw InputError{"--context needs a kubeconfig, and there is none"};
  Connection connection;
  if (!files.empty()) {
    connection = read_kubeconfigs(files, source.context);
  } else if (source.master.empty()) {
    connection = in_cluster(source);
  }
  if (!source.master.empty()) {
    const auto url = normal_server_url(source.master);
    if (!url) throw InputError{"--master must be an https:// or http:// URL"};
    connection.server = *url;
  }
  // Never send credentials over plain HTTP. Impersonation headers are kept, for a proxy that adds its own credentials.
  if (connection.server.starts_with("http://"))
    return {.server = connection.server,
            .proxy = connection.proxy,
            .impersonation = connection.impersonation,
            .default_namespace = connection.default_namespace};
  return connection;
}

}  // namespace troupe
