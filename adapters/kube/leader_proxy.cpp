#include "adapters/kube/leader_proxy.hpp"

#include <nlohmann/json.hpp>

#include "adapters/http/access.hpp"
#include "adapters/kube/api.hpp"

namespace troupe {
namespace {

/// The API server's own errors are Status objects, and troupe's are not.
bool is_from_troupe(const HttpReply& reply) {
  return reply.ok() || (reply.status != 0 && text_in(reply, "", "kind") != "Status");
}

}  // namespace

LeaderProxy::LeaderProxy(const Connection& connection, InstallationChoice choice, std::string token)
    : api_{connection},
      choice_{std::move(choice)},
      impersonates_{!connection.impersonation.empty()},
      is_token_given_{!token.empty()},
      token_{std::move(token)} {}

HttpReply LeaderProxy::send(const HttpRequest& request) {
  // A write is never sent twice, so it goes to a leader that has just been found.
  std::unique_lock lock{mutex_};
  const auto known = request.method == "GET" ? leader_ : std::nullopt;
  lock.unlock();
  if (known) {
    auto reply = send_to(*known, request);
    if (is_from_troupe(reply) && reply.status != 503) return reply;
  }
  const auto found = find_leader();
  lock.lock();
  leader_ = found;
  lock.unlock();
  auto reply = send_to(found, request);
  if (!is_from_troupe(reply))
    throw std::runtime_error{cat("cannot reach the pod ", found.ns, "/", found.pod, ": ", describe_failure(reply))};
  return reply;
}

LeaderProxy::Target LeaderProxy::find_leader() {
  const auto installation =
      find_installation([this](HttpRequest request) { return api_.send(std::move(request)); }, choice_);
  std::optional<Target> standby;
  std::vector<std::string> failures;
  for (const auto& pod : installation.pods) {
    // RBAC matches this whole name, so the chart's Role can allow the one port.
    const auto name =
        cat(installation.scheme == "https" ? "https:" : "", url_escaped(pod), ":", url_escaped(installation.port));
    Target target{installation.ns, pod, cat(collection_path("v1", "pods", installation.ns), "/", name, "/proxy")};
    const auto reply = send_to(target, {.path = "/api/v1/status", .timeout = 10s});
    if (reply.ok() && text_in(reply, "", "role") == "leader") return target;
    if (reply.ok()) {
      standby = std::move(target);
    } else {
      failures.push_back(cat(pod, ": ", is_from_troupe(reply) ? ApiError::of(reply).message : describe_failure(reply)));
    }
  }
  if (standby) return *standby;
  throw std::runtime_error{
      cat("no troupe answers in the namespace ", installation.ns, failures.empty() ? "" : ": ", join(failures, "; "))};
}

HttpReply LeaderProxy::send_to(const Target& target, HttpRequest request) {
  request.path.insert(0, target.proxy_path);
  const auto send_with = [&](const std::string& token) {
    auto copy = request;
    if (!token.empty()) copy.headers[troupe_token_header] = token;
    if (token.empty() && !impersonates_) copy.token_header = troupe_token_header;
    return api_.send(std::move(copy));
  };
  std::unique_lock lock{mutex_};
  auto token = token_;
  lock.unlock();
  auto reply = send_with(token);
  if (reply.status != 401 || !is_from_troupe(reply) || is_token_given_) return reply;
  // The API server knows this user, by a certificate perhaps, but troupe does not.
  try {
    token = request_service_account_token(target);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error{cat(ApiError::of(reply).message,
                                 ". The kubeconfig has no token that troupe accepts, so pass --token-file with one, "
                                 "such as `kubectl create token` prints. A token of troupe's own ServiceAccount "
                                 "cannot be had: ",
                                 error.what())};
  }
  lock.lock();
  token_ = token;
  lock.unlock();
  return send_with(token);
}

std::string LeaderProxy::request_service_account_token(const Target& target) {
  const auto pod = api_.send({.path = object_path(Kind::pod, target.ns, target.pod)});
  if (!pod.ok()) throw std::runtime_error{describe_failure(pod)};
  const auto account = text_in(pod, "spec", "serviceAccountName");
  // Ten minutes is the least that the API server grants.
  const auto reply =
      api_.send({.method = "POST",
                 .path = cat(collection_path("v1", "serviceaccounts", target.ns), "/", url_escaped(account), "/token"),
                 .body = to_body({{"apiVersion", "authentication.k8s.io/v1"},
                                  {"kind", "TokenRequest"},
                                  {"spec", {{"expirationSeconds", 600}}}})});
  if (!reply.ok()) throw std::runtime_error{describe_failure(reply)};
  return text_in(reply, "status", "token");
}

}  // namespace troupe
