#include "adapters/kube/installation.hpp"

#include <absl/strings/str_split.h>

#include "adapters/kube/api.hpp"
#include "core/election/known_instances.hpp"

namespace troupe {
namespace {

Installation installation_by_lease(const std::function<HttpReply(HttpRequest)>& send, const std::string& lease) {
  const std::vector<std::string> parts = absl::StrSplit(lease, '/');
  if (parts.size() != 2 || parts[0].empty() || parts[1].empty()) throw InputError{"--lease must be NAMESPACE/NAME"};
  const auto reply =
      send({.path = cat(collection_path("coordination.k8s.io/v1", "leases", parts[0]), "/", url_escaped(parts[1]))});
  if (!reply.ok()) throw std::runtime_error{cat("cannot read the Lease ", lease, ": ", describe_failure(reply))};
  const auto holder = text_in(reply, "spec", "holderIdentity");
  if (holder.empty()) throw std::runtime_error{cat("nobody holds the Lease ", lease)};
  return {parts[0], {instance_name_in(holder)}};
}

Installation installation_by_release(const std::function<HttpReply(HttpRequest)>& send, const std::string& release) {
  const auto reply = send({.path = cat(collection_path("v1", "configmaps", "kube-public"),
                                       "?labelSelector=", url_escaped("app.kubernetes.io/name=troupe"))});
  JsonParser parser;
  const auto list = reply.ok() ? parser.parse(reply.body) : std::nullopt;
  if (!list) {
    throw std::runtime_error{
        cat("cannot look for troupe in kube-public: ", describe_failure(reply),
            reply.status == 403 ? "; the chart's value pluginGroups says who may, or use --lease or --server" : "")};
  }
  std::map<std::string, Installation> all;
  std::vector<std::string> names;
  (*list)["items"].for_each([&](const Field& item) {
    const auto data = item["data"];
    if (!data["pods"]) return;
    all[names.emplace_back(item["metadata"]["name"].text())] = {
        data["namespace"].required_text(), absl::StrSplit(data["pods"].text(), ',', absl::SkipEmpty{}),
        data["port"].required_text(), data["scheme"].required_text()};
  });
  if (all.empty()) {
    throw std::runtime_error{
        "troupe's chart is not installed on this cluster; name troupe's Lease with --lease, or its address with "
        "--server"};
  }
  if (release.empty() && all.size() == 1) return all.begin()->second;
  if (const auto found = all.find(release); found != all.end()) return found->second;
  throw InputError{cat("--release must be one of ", join(names, ", "))};
}

}  // namespace

Installation find_installation(const std::function<HttpReply(HttpRequest)>& send, const InstallationChoice& choice) {
  auto found =
      choice.lease.empty() ? installation_by_release(send, choice.release) : installation_by_lease(send, choice.lease);
  if (!choice.ns.empty()) found.ns = choice.ns;
  if (!choice.port.empty()) found.port = choice.port;
  if (!choice.scheme.empty()) found.scheme = choice.scheme;
  return found;
}

}  // namespace troupe
