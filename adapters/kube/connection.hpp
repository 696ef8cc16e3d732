#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace troupe {

/// PEM or a token, given inline or in a file that may be rotated.
struct InlineOrFile {
  std::string data;
  std::filesystem::path file;

  bool empty() const { return data.empty() && file.empty(); }
};

/// A kubeconfig's credential plugin.
struct ExecPlugin {
  std::string api_version;
  std::string command;
  std::vector<std::string> args;
  /// NAME=VALUE, KUBERNETES_EXEC_INFO among them.
  std::vector<std::string> env;
  std::string install_hint;
};

/// The API server's address, and troupe's credentials for it.
struct Connection {
  /// Without a slash at the end. It may have a path prefix.
  std::string server;
  /// Empty for the system's roots.
  InlineOrFile ca;
  bool insecure = false;
  std::string tls_server_name;
  /// If empty, HTTPS_PROXY, HTTP_PROXY and NO_PROXY apply.
  std::string proxy;
  InlineOrFile token;
  InlineOrFile certificate;
  InlineOrFile key;
  std::optional<ExecPlugin> exec;
  /// The value of an Authorization header, for a user name and a password.
  std::string basic_authorization;
  /// Whole header lines.
  std::vector<std::string> impersonation;
  /// Skip the check of the server certificate's host name, or of its validity period.
  bool skips_name = false;
  bool skips_validity = false;
  /// The kubeconfig context's namespace, or empty.
  std::string default_namespace;
};

/// The flags and environment variables that choose the connection.
struct ConnectionSource {
  /// Must exist if given.
  std::string kubeconfig;
  std::string context;
  /// Replaces the cluster's server.
  std::string master;
  /// KUBECONFIG, HOME, KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are read.
  std::map<std::string, std::string> environment;
  std::filesystem::path service_account = "/var/run/secrets/kubernetes.io/serviceaccount";
};

/// The explicit kubeconfig, else those of KUBECONFIG, else ~/.kube/config, else the pod's service account.
/// Throws InputError.
Connection load_connection(const ConnectionSource& source);

}  // namespace troupe
