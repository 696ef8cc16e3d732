#include "core/config/extenders.hpp"

#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include "core/config/setting.hpp"
#include "core/model/names.hpp"

namespace troupe {
namespace {

PemSource read_pem_source(const Setting& tls, const std::string& prefix) {
  PemSource source{.file = tls[prefix + "File"].text()};
  if (!absl::Base64Unescape(tls[prefix + "Data"].text(), &source.data)) tls[prefix + "Data"].fail("is not base64");
  return source;
}

ExtenderTls read_tls(const Setting& extender) {
  const auto tls = extender["tlsConfig"];
  tls.allow_only({"insecure", "serverName", "certFile", "keyFile", "caFile", "certData", "keyData", "caData"});
  ExtenderTls read{tls["insecure"].flag(false), tls["serverName"].text(), read_pem_source(tls, "cert"),
                   read_pem_source(tls, "key"), read_pem_source(tls, "ca")};
  if (read.insecure && !read.ca.empty()) tls["insecure"].fail("cannot be given together with a certificate authority");
  if (read.certificate.empty() != read.key.empty()) tls.fail("needs both a certificate and its key, or neither");
  if (!std::ranges::all_of(read.server_name, absl::ascii_isgraph)) tls["serverName"].fail("must be a host name");
  // kube-scheduler's rule, on which configs for extenders with self-signed certificates rely.
  if (extender["enableHTTPS"].flag(false) && read.ca.empty()) read.insecure = true;
  return read;
}

std::string read_url_part(const Setting& setting) {
  auto text = setting.text();
  if (!std::ranges::all_of(text, absl::ascii_isgraph)) setting.fail("must not hold spaces or control characters");
  return text;
}

ExtenderConfig read_extender(const Setting& entry) {
  entry.allow_only({"urlPrefix", "filterVerb", "prioritizeVerb", "preemptVerb", "bindVerb", "weight", "httpTimeout",
                    "enableHTTPS", "tlsConfig", "nodeCacheCapable", "ignorable", "managedResources"});
  ExtenderConfig extender{.url = read_url_part(entry["urlPrefix"]),
                          .filter_verb = read_url_part(entry["filterVerb"]),
                          .prioritize_verb = read_url_part(entry["prioritizeVerb"]),
                          .preempt_verb = read_url_part(entry["preemptVerb"]),
                          .bind_verb = read_url_part(entry["bindVerb"]),
                          .weight = entry["weight"].integer(0),
                          .timeout = entry["httpTimeout"].duration(5s),
                          .tls = read_tls(entry),
                          .knows_nodes = entry["nodeCacheCapable"].flag(false),
                          .ignorable = entry["ignorable"].flag(false)};
  while (extender.url.ends_with('/')) extender.url.pop_back();
  const bool is_called = extender.judges_nodes() || extender.judges_victims() || extender.binds();
  if (is_called && !extender.url.starts_with("http://") && !extender.url.starts_with("https://")) {
    entry["urlPrefix"].fail("must be an http:// or https:// URL");
  }
  if (!extender.prioritize_verb.empty() && extender.weight <= 0)
    entry["weight"].fail("must be above 0 when there is a prioritizeVerb");
  return extender;
}

}  // namespace

ExtenderSet extenders_for(std::span<const ExtenderConfig> extenders, const Pod& pod,
                          bool (ExtenderConfig::*role)() const) {
  ExtenderSet chosen = 0;
  for (std::size_t i = 0; i < extenders.size(); ++i) {
    if ((extenders[i].*role)() && extenders[i].manages(pod)) chosen |= ExtenderSet{1} << i;
  }
  return chosen;
}

std::vector<ExtenderConfig> read_extenders(const Setting& list) {
  if (list.items().size() > max_extenders) list.fail(cat("may hold at most ", max_extenders, " extenders"));
  std::vector<ExtenderConfig> extenders;
  std::set<std::string> managed;
  for (const auto& entry : list.items()) {
    auto extender = read_extender(entry);
    if (extender.binds() && std::ranges::any_of(extenders, &ExtenderConfig::binds))
      entry["bindVerb"].fail("only one extender may bind");
    for (const auto& resource : entry["managedResources"].items()) {
      resource.allow_only({"name", "ignoredByScheduler"});
      const auto name = extender.managed.emplace_back(resource["name"].text());
      if (!is_qualified_name(name) || !is_extended_resource(name))
        resource["name"].fail(cat(in_quotes(name), " is not an extended resource"));
      if (!managed.insert(name).second) resource["name"].fail(cat(in_quotes(name), " is managed twice"));
      if (resource["ignoredByScheduler"].flag(false)) extender.ignored_by_scheduler.push_back(name);
    }
    extenders.push_back(std::move(extender));
  }
  return extenders;
}

}  // namespace troupe
