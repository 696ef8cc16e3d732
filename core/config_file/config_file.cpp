#include "core/config_file/config_file.hpp"

#include <nlohmann/json.hpp>

#include "core/config_file/plugin_sets.hpp"
#include "core/config_file/versions.hpp"
#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

constexpr std::string_view default_scheduler_name = "default-scheduler";
constexpr std::string_view config_version = "kubescheduler.config.k8s.io/v1";
constexpr std::string_view config_kind = "KubeSchedulerConfiguration";
constexpr std::array reloadable_fields{"profiles", "extenders"};

/// `quota` carries the ElasticQuota args across profiles, which must agree on them.
FlatMap<std::string> read_plugin_args(const Setting& plugin_config, std::optional<QuotaArgs>& quota) {
  FlatMap<std::string> all;
  for (const auto& entry : plugin_config.items()) {
    entry.allow_only({"name", "args"});
    const auto name = entry["name"].text();
    const auto args = entry["args"];
    if (all.contains(name)) entry["name"].fail(cat(in_quotes(name), " is configured twice"));
    all[name] = args ? args.json().dump() : "null";
    const auto* plugin = find_plugin(name);
    if (name == quota_plugin_name) {
      const auto own = read_quota_args(args);
      if (quota && own != quota)
        plugin_config.fail("the args of ElasticQuota must be the same in all profiles that have them");
      quota = own;
    } else if (plugin && !plugin->args.empty()) {
      auto keys = plugin->args;
      keys.insert(keys.end(), {"apiVersion", "kind"});
      args.allow_only(keys);
      plugin->make(args, {});
    } else {
      continue;
    }
    if (args["kind"].text(name + "Args") != name + "Args") args["kind"].fail(cat("must be ", name, "Args"));
  }
  return all;
}

void read_own_args(const Setting& args, ProfileConfig& config) {
  args.allow_only({"evict", "slaWaitingTime"});
  if (args["slaWaitingTime"]) config.max_wait = args["slaWaitingTime"].duration(0s);
  if (!args["evict"]) return;
  const auto list = args["evict"].text();
  try {
    config.evictions = EvictionFlags::parse(list);
  } catch (const InputError&) {
    args["evict"].fail("must be none, or a list of reclaim, preempt and release");
  }
}

ProfileConfig read_profile(const Setting& profile, bool sole, std::optional<QuotaArgs>& quota) {
  profile.allow_only({"schedulerName", "percentageOfNodesToScore", "plugins", "pluginConfig"});
  auto name = profile["schedulerName"].text(sole ? std::string{default_scheduler_name} : "");
  if (name.empty()) profile["schedulerName"].fail("is required when there are several profiles");
  profile["percentageOfNodesToScore"].integer(0, 0, 100);
  ProfileConfig config{std::move(name), resolve_plugin_sets(profile["plugins"]),
                       read_plugin_args(profile["pluginConfig"], quota)};
  bool has_own_strategy = config.runs(PluginId::binpack, Point::score);
  for (const auto& entry : profile["pluginConfig"].items()) {
    if (entry["name"].text() == own_args_name) read_own_args(entry["args"], config);
    has_own_strategy |=
        entry["name"].text() == plugin_info(PluginId::node_resources_fit).name && entry["args"]["scoringStrategy"];
  }
  if (has_own_strategy) config.plugins = resolve_plugin_sets(profile["plugins"], bit_of(PluginId::device_packing));
  return config;
}

std::vector<ProfileConfig> read_profiles(const Setting& list, std::optional<QuotaArgs>& quota) {
  std::vector<ProfileConfig> profiles;
  const auto entries = list.items();
  for (const auto& entry : entries) {
    auto profile = read_profile(entry, entries.size() == 1, quota);
    if (std::ranges::count(profiles, profile.name, &ProfileConfig::name) > 0) {
      entry["schedulerName"].fail(cat(in_quotes(profile.name), " names two profiles"));
    }
    profiles.push_back(std::move(profile));
  }
  return profiles;
}

ClientConfig read_client(const Setting& connection) {
  connection.allow_only({"kubeconfig", "acceptContentTypes", "contentType", "qps", "burst"});
  connection["contentType"].text();
  connection["acceptContentTypes"].text();
  ClientConfig client{.kubeconfig = connection["kubeconfig"].text()};
  if (const auto qps = connection["qps"].number(0); qps != 0) client.qps = qps;
  if (const auto burst = connection["burst"].integer(0, 0); burst != 0) client.burst = burst;
  return client;
}

ElectionConfig read_election(const Setting& settings) {
  settings.allow_only({"leaderElect", "leaseDuration", "renewDeadline", "retryPeriod", "resourceLock", "resourceName",
                       "resourceNamespace"});
  const ElectionConfig defaults;
  ElectionConfig election{.enabled = settings["leaderElect"].flag(true),
                          .lease_duration = settings["leaseDuration"].duration(defaults.lease_duration),
                          .renew_deadline = settings["renewDeadline"].duration(defaults.renew_deadline),
                          .retry_period = settings["retryPeriod"].duration(defaults.retry_period),
                          .ns = settings["resourceNamespace"].text(defaults.ns),
                          .name = settings["resourceName"].text(defaults.name)};
  if (election.enabled && settings["resourceLock"].text("leases") != "leases") {
    settings["resourceLock"].fail("must be leases");
  }
  validate(election);
  return election;
}

void expect_text(const Setting& setting, std::string_view wanted) {
  if (setting.text() != wanted) setting.fail(cat("must be ", wanted, "; found ", in_quotes(setting.text())));
}

nlohmann::json parse_document(std::string_view json) {
  const auto limit_depth = [](int depth, nlohmann::json::parse_event_t, const nlohmann::json&) {
    if (depth > 100) throw FieldError{{}, "a KubeSchedulerConfiguration is not nested this deep"};
    return true;
  };
  auto document = nlohmann::json::parse(json, limit_depth, false);
  if (!document.is_object()) throw FieldError{{}, "a KubeSchedulerConfiguration must be a map"};
  return document;
}

/// Private keys are hidden when the config is read, so an extender sent back unchanged keeps its key.
void restore_keys(nlohmann::json& given, const nlohmann::json& known) {
  if (!given.is_array()) return;
  for (const auto& extender : known) {
    auto shown = extender;
    if (shown.contains("tlsConfig") && shown["tlsConfig"].is_object()) shown["tlsConfig"].erase("keyData");
    std::replace(given.begin(), given.end(), shown, extender);  // NOLINT(modernize-use-ranges): JSON is no range
  }
}

/// A profile without a name would be `default-scheduler`, and take kube-scheduler's pods in place of troupe's own.
void keep_names(nlohmann::json& document, const SchedulerConfig& current) {
  const auto profiles = Setting{document}["profiles"].items();
  if (profiles.size() > 1 || (!profiles.empty() && !profiles.front()["schedulerName"].text().empty())) return;
  const auto nameless = !profiles.empty() && profiles.front() ? profiles.front().json() : nlohmann::json::object();
  auto& named = document["profiles"] = nlohmann::json::array();
  for (const auto& profile : current.profiles) named.emplace_back(nameless)["schedulerName"] = profile.name;
}

/// Parses and validates a config that will replace parts of `current`.
SchedulerConfig parse_revision(const SchedulerConfig& current, std::string_view json) {
  auto given = parse_document(json);
  given.emplace("apiVersion", config_version);
  given.emplace("kind", config_kind);
  keep_names(given, current);
  const auto known = nlohmann::json::parse(current.document);
  if (given.contains("extenders") && known.contains("extenders")) restore_keys(given["extenders"], known["extenders"]);
  return parse_config(given.dump());
}

}  // namespace

SchedulerConfig default_config(const std::string& name) {
  return parse_config(
      nlohmann::json{{"apiVersion", config_version}, {"kind", config_kind}, {"profiles", {{{"schedulerName", name}}}}}
          .dump());
}

SchedulerConfig standalone_config() {
  auto document = nlohmann::json::parse(default_config("troupe").document);
  document["clientConnection"] = {{"qps", 1000}, {"burst", 1000}};
  document["leaderElection"] = {{"resourceName", "troupe"}};
  return parse_config(document.dump());
}

void validate(const ElectionConfig& election) {
  if (!election.enabled) return;
  const auto path = FieldPath{} / "leaderElection";
  if (election.lease_duration <= election.renew_deadline) {
    throw FieldError{path / "leaseDuration", "must be longer than renewDeadline"};
  }
  if (election.renew_deadline <= election.retry_period + election.retry_period / 5) {
    throw FieldError{path / "renewDeadline", "must be longer than 1.2 times retryPeriod"};
  }
}

namespace {

SchedulerConfig read_config(nlohmann::json document) {
  const Setting root{document};
  root.allow_only({"apiVersion", "kind", "parallelism", "leaderElection", "clientConnection", "enableProfiling",
                   "enableContentionProfiling", "percentageOfNodesToScore", "podInitialBackoffSeconds",
                   "podMaxBackoffSeconds", "profiles", "extenders", "delayCacheUntilActive"});
  if (root["profiles"].items().empty()) document["profiles"] = nlohmann::json::array({nlohmann::json::object()});
  // These are checked as kube-scheduler checks them, and have no effect.
  root["parallelism"].integer(16, 1);
  root["percentageOfNodesToScore"].integer(0, 0, 100);
  for (const auto* key : {"enableProfiling", "enableContentionProfiling", "delayCacheUntilActive"})
    root[key].flag(false);

  const auto initial_backoff = root["podInitialBackoffSeconds"].integer(1, 1);
  std::optional<QuotaArgs> quota;
  SchedulerConfig config{.profiles = read_profiles(root["profiles"], quota),
                         .initial_backoff = std::chrono::seconds{initial_backoff},
                         .max_backoff = std::chrono::seconds{root["podMaxBackoffSeconds"].integer(10, initial_backoff)},
                         .client = read_client(root["clientConnection"]),
                         .election = read_election(root["leaderElection"]),
                         .extenders = read_extenders(root["extenders"])};
  config.quota = quota.value_or(QuotaArgs{});
  document["profiles"][0]["schedulerName"] = config.profiles.front().name;
  if (config.extenders.empty()) document.erase("extenders");
  config.document = document.dump();
  return config;
}

/// Takes the value at the path out of the document or, if there is none, the nearest above it. Returns the path to
/// what it took, which is empty if it took nothing.
FieldPath discard(nlohmann::json& document, const FieldPath& path) {
  auto* value = &document;
  FieldPath taken;
  for (const auto& step : path.steps()) {
    const auto* key = std::get_if<std::string>(&step);
    if (key ? !value->is_object() || !value->contains(*key) : !value->is_array()) break;
    auto& next = key ? (*value)[*key] : value->at(std::get<std::size_t>(step));
    if (next.is_discarded()) break;
    value = &next;
    taken = key ? taken / *key : taken / std::get<std::size_t>(step);
  }
  if (value != &document) *value = nlohmann::json::value_t::discarded;
  return taken;
}

bool is_prefix(const FieldPath& prefix, const FieldPath& path) {
  return std::ranges::mismatch(prefix.steps(), path.steps()).in1 == prefix.steps().end();
}

/// Each faulty value is taken out and the rest is read again, so that one run names all faults.
SchedulerConfig read_or_list_faults(nlohmann::json document) {
  constexpr int most_rounds = 100;
  std::vector<FieldError> faults;
  std::vector<FieldPath> taken;
  for (int round = 0; round < most_rounds && (taken.empty() || !taken.back().steps().empty()); ++round) {
    try {
      auto config = read_config(document);
      if (faults.empty()) return config;
      break;
    } catch (const FieldError& error) {
      const auto causes_it = [&](const FieldPath& path) {
        return is_prefix(path, error.path()) || is_prefix(error.path(), path);
      };
      if (std::ranges::none_of(taken, causes_it)) faults.push_back(error);
      taken.push_back(discard(document, error.path()));
    }
  }
  throw FieldError::of_all(std::move(faults));
}

}  // namespace

SchedulerConfig parse_config(std::string_view json) {
  auto document = parse_document(json);
  expect_text(Setting{document}["kind"], config_kind);
  auto warnings = upgrade_to_v1(document);
  auto config = read_or_list_faults(std::move(document));
  config.warnings = std::move(warnings);
  return config;
}

SchedulerConfig revised(const SchedulerConfig& current, std::string_view json) {
  auto parsed = parse_revision(current, json);
  const auto given = nlohmann::json::parse(parsed.document);
  auto document = nlohmann::json::parse(current.document);
  for (const auto* key : reloadable_fields) {
    document.erase(key);
    if (given.contains(key)) document[key] = given[key];
  }
  auto config = current;
  config.profiles = std::move(parsed.profiles);
  config.extenders = std::move(parsed.extenders);
  config.quota = std::move(parsed.quota);
  config.document = document.dump();
  config.warnings = std::move(parsed.warnings);
  return config;
}

std::vector<std::string> fields_needing_restart(const SchedulerConfig& current, std::string_view json) {
  const auto known = nlohmann::json::parse(current.document);
  const auto given = nlohmann::json::parse(parse_revision(current, json).document);
  std::vector<std::string> fields;
  for (const auto& [key, value] : given.items()) {
    if (std::ranges::count(reloadable_fields, key) == 0 && known.value(key, nlohmann::json{}) != value)
      fields.push_back(key);
  }
  return fields;
}

std::string public_document(const SchedulerConfig& config) {
  auto document = nlohmann::json::parse(config.document);
  for (std::size_t i = 0; i < config.extenders.size(); ++i) {
    if (auto& extender = document["extenders"][i]; extender.contains("tlsConfig") && extender["tlsConfig"].is_object())
      extender["tlsConfig"].erase("keyData");
  }
  return document.dump();
}

}  // namespace troupe
