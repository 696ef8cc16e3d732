#pragma once

#include "adapters/kube/installation.hpp"
#include "adapters/kube/session_pool.hpp"

namespace troupe {

/// Reaches the leading troupe through the API server's pod proxy, as the kubeconfig's user. Safe to use from any
/// thread.
class LeaderProxy {
 public:
  /// `token` is shown to troupe in place of the kubeconfig's, unless it is empty.
  LeaderProxy(const Connection& connection, InstallationChoice choice, std::string token);

  /// Returns troupe's reply. Throws std::runtime_error if troupe cannot be reached.
  HttpReply send(const HttpRequest& request);

 private:
  struct Target {
    std::string ns;
    std::string pod;
    std::string proxy_path;
  };

  /// If none leads, a standby, which can say so itself.
  Target find_leader();
  HttpReply send_to(const Target& target, HttpRequest request);
  std::string request_service_account_token(const Target& target);

  SessionPool api_;
  InstallationChoice choice_;
  /// The kubeconfig's token is then not that of the user whom it stands for.
  bool impersonates_;
  bool is_token_given_;

  std::mutex mutex_;
  std::string token_;
  std::optional<Target> leader_;
};

}  // namespace troupe
