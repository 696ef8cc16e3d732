#pragma once

#include <span>

#include "core/model/pod.hpp"

namespace troupe {

class Setting;

/// PEM, inline or in a file. Inline data wins.
struct PemSource {
  std::string data;
  std::string file;

  bool empty() const { return data.empty() && file.empty(); }
  bool operator==(const PemSource&) const = default;
};

struct ExtenderTls {
  bool insecure = false;
  std::string server_name;
  PemSource certificate;
  PemSource key;
  PemSource ca;

  bool operator==(const ExtenderTls&) const = default;
};

struct ExtenderConfig {
  /// Without a slash at the end.
  std::string url;
  std::string filter_verb;
  std::string prioritize_verb;
  std::string preempt_verb;
  std::string bind_verb;
  std::int64_t weight = 0;
  Duration timeout = 5s;
  ExtenderTls tls;
  /// `nodeCacheCapable`: the extender gets node names instead of whole objects.
  bool knows_nodes = false;
  bool ignorable = false;
  /// `managedResources`. If empty, the extender is called for every pod.
  std::vector<std::string> managed;
  /// The managed resources that NodeResourcesFit skips.
  std::vector<std::string> ignored_by_scheduler;

  bool manages(const Pod& pod) const {
    return managed.empty() ||
           std::ranges::any_of(managed, [&](const std::string& name) { return pod.demand->requests.contains(name); });
  }
  /// The URL without the password that it may hold.
  std::string display_url() const {
    const auto start = url.find("://") + 3;
    const auto at = std::string_view{url}.substr(0, url.find('/', start)).rfind('@');
    return at == std::string::npos ? url : url.substr(0, start) + url.substr(at + 1);
  }

  bool judges_nodes() const { return !filter_verb.empty() || !prioritize_verb.empty(); }
  bool judges_victims() const { return !preempt_verb.empty(); }
  bool binds() const { return !bind_verb.empty(); }

  bool operator==(const ExtenderConfig&) const = default;
};

/// One bit for each entry of a config's list.
using ExtenderSet = std::uint64_t;
inline constexpr std::size_t max_extenders = 64;

/// The extenders that manage the pod and play that role.
ExtenderSet extenders_for(std::span<const ExtenderConfig> extenders, const Pod& pod,
                          bool (ExtenderConfig::*role)() const);

/// Throws FieldError.
std::vector<ExtenderConfig> read_extenders(const Setting& list);

}  // namespace troupe
