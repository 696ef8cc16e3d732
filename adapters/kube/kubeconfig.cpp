#include "adapters/kube/kubeconfig.hpp"

#include <deque>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>

#include "adapters/codec/files.hpp"
#include "adapters/codec/limits.hpp"
#include "adapters/codec/source_file.hpp"
#include "adapters/kube/transport.hpp"
#include "core/config/setting.hpp"

namespace troupe {
namespace {

namespace fs = std::filesystem;

struct Kubeconfig {
  explicit Kubeconfig(const fs::path& path)
      : source{path, limits::config_bytes}, folder{fs::absolute(path).parent_path()} {
    source.for_each_document([&](const Field&, std::string_view text) {
      if (json.empty()) json = text;
    });
    if (!json.empty()) document = nlohmann::json::parse(json);
  }

  /// Adds the file and line to any FieldError.
  template <class Read>
  auto read(Read read_from) const {
    try {
      return read_from(Setting{document});
    } catch (const FieldError& error) {
      throw InputError{cat(source.locate(json, error.path()), ": ", error.what())};
    }
  }

  SourceFile source;
  fs::path folder;
  std::string_view json;
  nlohmann::json document;
};

/// Calls `read` with the first definition of the named cluster, user or context, and the folder of its file.
template <class Read>
void read_named(const std::deque<Kubeconfig>& files, const std::string& section, const std::string& name, Read read) {
  std::vector<std::string> others;
  for (const auto& file : files) {
    const bool found = file.read([&](const Setting& root) {
      for (const auto& entry : root[section + "s"].items()) {
        if (others.emplace_back(entry["name"].text()) != name) continue;
        read(entry[section], file.folder);
        return true;
      }
      return false;
    });
    if (found) return;
  }
  throw InputError{cat("the kubeconfig has no ", section, " ", in_quotes(name), "; it has ",
                       others.empty() ? "none" : join(others, ", "))};
}

/// Kubeconfigs carry many tools' fields, so an unknown key is refused only if it looks like a typo for one of `keys`.
void refuse_near_misses(const Setting& section, const std::vector<std::string_view>& keys) {
  auto allowed = keys;
  const auto present = section.keys();
  for (const auto& key : present) {
    if (std::ranges::none_of(keys, [&](auto meant) { return is_near_miss(key, meant); })) allowed.emplace_back(key);
  }
  section.allow_only(allowed);
}

std::string file_content(const Setting& setting, const fs::path& file) {
  try {
    return read_file(file, limits::config_bytes);
  } catch (const InputError& error) {
    setting.fail(error.what());
  }
}

InlineOrFile read_pem(const Setting& section, const std::string& key, const fs::path& folder) {
  InlineOrFile material;
  const auto data = section[key + "-data"];
  if (!absl::Base64Unescape(data.text(), &material.data)) data.fail("is not base64");
  if (const auto file = section[key].text(); !file.empty()) {
    if (!material.data.empty()) data.fail(cat("cannot be given together with ", key));
    material.file = folder / file;
    material.data = file_content(section[key], material.file);
  }
  if (!material.empty() && material.data.find("-----BEGIN ") == std::string::npos) {
    (material.file.empty() ? data : section[key]).fail("does not hold PEM");
  }
  return material;
}

std::string header_value(const Setting& setting) {
  std::string value{trimmed(setting.text())};
  if (std::ranges::any_of(value, absl::ascii_iscntrl)) setting.fail("must not hold line breaks or control characters");
  return value;
}

/// Returns the `spec.cluster` to pass to an exec plugin that sets `provideClusterInfo`.
nlohmann::json read_cluster(const Setting& cluster, const fs::path& folder, Connection& connection) {
  refuse_near_misses(cluster, {"server", "certificate-authority", "certificate-authority-data",
                               "insecure-skip-tls-verify", "tls-server-name", "proxy-url"});
  const auto server = normal_server_url(cluster["server"].text());
  if (!server) cluster["server"].fail("must be an https:// or http:// URL, without a user name or a query");
  connection.server = *server;
  connection.ca = read_pem(cluster, "certificate-authority", folder);
  connection.insecure = cluster["insecure-skip-tls-verify"].flag(false);
  if (connection.insecure && !connection.ca.empty())
    cluster["insecure-skip-tls-verify"].fail("cannot be given together with a certificate authority");
  connection.tls_server_name = header_value(cluster["tls-server-name"]);
  connection.proxy = cluster["proxy-url"].text();
  const auto scheme = connection.proxy.substr(0, connection.proxy.find("://"));
  if (!connection.proxy.empty() && scheme != "http" && scheme != "https" && scheme != "socks5") {
    cluster["proxy-url"].fail("must start with http://, https:// or socks5://");
  }

  nlohmann::json info{{"server", connection.server}, {"config", nullptr}};
  if (!connection.ca.empty()) info["certificate-authority-data"] = absl::Base64Escape(connection.ca.data);
  if (connection.insecure) info["insecure-skip-tls-verify"] = true;
  if (!connection.tls_server_name.empty()) info["tls-server-name"] = connection.tls_server_name;
  if (!connection.proxy.empty()) info["proxy-url"] = connection.proxy;
  for (const auto& extension : cluster["extensions"].items()) {
    if (extension["name"].text() == "client.authentication.k8s.io/exec" && extension["extension"])
      info["config"] = extension["extension"].json();
  }
  return info;
}

ExecPlugin read_exec(const Setting& exec, const fs::path& folder, const nlohmann::json& cluster_info) {
  const bool is_v1 = exec["apiVersion"].choice<bool>(
      {{"client.authentication.k8s.io/v1", true}, {"client.authentication.k8s.io/v1beta1", false}});
  const auto mode = exec["interactiveMode"];
  if (is_v1 && !mode) mode.fail("is required");
  if (mode.choice<bool>({{"", false}, {"Never", false}, {"IfAvailable", false}, {"Always", true}})) {
    mode.fail("cannot be Always: troupe has no terminal to offer");
  }
  ExecPlugin plugin{
      exec["apiVersion"].text(), exec["command"].text(), exec["args"].texts(), {}, exec["installHint"].text()};
  if (plugin.command.empty()) exec["command"].fail("is required");
  if (plugin.command.find('/') != std::string::npos) plugin.command = folder / plugin.command;
  for (const auto& entry : exec["env"].items())
    plugin.env.push_back(cat(entry["name"].text(), "=", entry["value"].text()));
  nlohmann::json info{
      {"kind", "ExecCredential"}, {"apiVersion", plugin.api_version}, {"spec", {{"interactive", false}}}};
  if (exec["provideClusterInfo"].flag(false)) info["spec"]["cluster"] = cluster_info;
  plugin.env.push_back(cat("KUBERNETES_EXEC_INFO=", info.dump()));
  return plugin;
}

std::vector<std::string> read_impersonation(const Setting& user) {
  std::vector<std::string> headers;
  const auto add = [&](const std::string& name, const Setting& setting) {
    if (const auto value = header_value(setting); !value.empty())
      headers.push_back(cat("Impersonate-", name, ": ", value));
  };
  add("Uid", user["as-uid"]);
  for (const auto& group : user["as-groups"].items()) add("Group", group);
  for (const auto& key : user["as-user-extra"].keys()) {
    for (const auto& value : user["as-user-extra"][key].items()) add("Extra-" + url_escaped(key), value);
  }
  if (header_value(user["as"]).empty() && !headers.empty())
    user["as"].fail("is required with as-uid, as-groups or as-user-extra");
  add("User", user["as"]);
  return headers;
}

void read_user(const Setting& user, const fs::path& folder, const nlohmann::json& cluster_info,
               Connection& connection) {
  refuse_near_misses(user, {"token", "tokenFile", "client-certificate", "client-certificate-data", "client-key",
                            "client-key-data", "exec", "as-uid", "as-groups", "as-user-extra"});
  if (const auto provider = user["auth-provider"]) {
    provider.fail(cat("the provider ", in_quotes(provider["name"].text()), " is not supported; use its exec plugin"));
  }
  connection.certificate = read_pem(user, "client-certificate", folder);
  connection.key = read_pem(user, "client-key", folder);
  if (!connection.certificate.empty() && connection.key.empty())
    user["client-key"].fail("is required with a client certificate");
  connection.token.data = header_value(user["token"]);
  if (const auto file = user["tokenFile"].text(); !file.empty()) {
    connection.token.file = folder / file;
    if (connection.token.data.empty()) file_content(user["tokenFile"], connection.token.file);
  }
  if (user["username"]) {
    if (!connection.token.empty()) user["username"].fail("cannot be given together with a token");
    connection.basic_authorization =
        "Basic " + absl::Base64Escape(cat(user["username"].text(), ":", user["password"].text()));
  } else if (user["exec"] && connection.token.empty() && connection.certificate.empty()) {
    connection.exec = read_exec(user["exec"], folder, cluster_info);
  }
  connection.impersonation = read_impersonation(user);
}

}  // namespace

std::optional<std::string> normal_server_url(std::string url) {
  url = std::string{trimmed(url)};
  if (url.find("://") == std::string::npos) url.insert(0, "https://");
  while (url.ends_with('/')) url.pop_back();
  const bool plain_text =
      std::ranges::all_of(url, absl::ascii_isgraph) && url.find_first_of("@?#") == std::string::npos;
  if (!plain_text || !(url.starts_with("https://") || url.starts_with("http://"))) return std::nullopt;
  return url;
}

Connection read_kubeconfigs(std::span<const fs::path> files, std::string context_name) {
  std::deque<Kubeconfig> configs;
  for (const auto& file : files) {
    const auto current =
        configs.emplace_back(file).read([](const Setting& root) { return root["current-context"].text(); });
    if (context_name.empty()) context_name = current;
  }
  if (context_name.empty())
    throw InputError{cat(files.front().string(), " has no current-context; choose one with --context")};

  Connection connection;
  std::string cluster_name;
  std::string user_name;
  read_named(configs, "context", context_name, [&](const Setting& context, const fs::path&) {
    refuse_near_misses(context, {"cluster", "user"});
    cluster_name = context["cluster"].text();
    user_name = context["user"].text();
    connection.default_namespace = context["namespace"].text();
  });
  nlohmann::json cluster_info;
  read_named(configs, "cluster", cluster_name, [&](const Setting& cluster, const fs::path& folder) {
    cluster_info = read_cluster(cluster, folder, connection);
  });
  if (user_name.empty()) return connection;
  read_named(configs, "user", user_name,
             [&](const Setting& user, const fs::path& folder) { read_user(user, folder, cluster_info, connection); });
  return connection;
}

}  // namespace troupe
