#include "core/config/config.hpp"

#include <nlohmann/json.hpp>

#include "core/config/plugin_args.hpp"
#include "core/config/plugin_sets.hpp"

namespace troupe {
namespace {

constexpr std::string_view default_scheduler_name = "default-scheduler";

ProfileConfig read_profile(const Setting& profile, bool sole) {
  profile.allow_only({"schedulerName", "percentageOfNodesToScore", "plugins", "pluginConfig"});
  auto name = profile["schedulerName"].text(sole ? std::string{default_scheduler_name} : "");
  if (name.empty()) profile["schedulerName"].fail("is required when there are several profiles");
  profile["percentageOfNodesToScore"].integer(0, 0, 100);
  return {std::move(name), resolve_plugin_sets(profile["plugins"]), read_plugin_args(profile["pluginConfig"])};
}

std::vector<ProfileConfig> read_profiles(const Setting& list) {
  std::vector<ProfileConfig> profiles;
  const auto entries = list.items();
  for (const auto& entry : entries) {
    auto profile = read_profile(entry, entries.size() == 1);
    if (std::ranges::count(profiles, profile.name, &ProfileConfig::name) > 0) {
      entry["schedulerName"].fail(cat(in_quotes(profile.name), " names two profiles"));
    }
    profiles.push_back(std::move(profile));
  }
  if (profiles.empty()) profiles.push_back(default_profile(std::string{default_scheduler_name}));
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

}  // namespace

ProfileConfig default_profile(std::string name) {
  const nlohmann::json nothing;
  return {std::move(name), resolve_plugin_sets(Setting{nothing}), {}};
}

SchedulerConfig standalone_config() {
  SchedulerConfig config{.profiles = {default_profile("troupe")}, .client = {.qps = 1000, .burst = 1000}};
  config.election.name = "troupe";
  return config;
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

SchedulerConfig parse_config(std::string_view json) {
  const auto document = nlohmann::json::parse(json, nullptr, false);
  if (!document.is_object()) throw FieldError{{}, "a KubeSchedulerConfiguration must be a map"};
  const Setting root{document};
  expect_text(root["kind"], "KubeSchedulerConfiguration");
  expect_text(root["apiVersion"], "kubescheduler.config.k8s.io/v1");
  root.allow_only({"apiVersion", "kind", "parallelism", "leaderElection", "clientConnection", "enableProfiling",
                   "enableContentionProfiling", "percentageOfNodesToScore", "podInitialBackoffSeconds",
                   "podMaxBackoffSeconds", "profiles", "extenders", "delayCacheUntilActive"});
  // These are checked as kube-scheduler checks them, and have no effect.
  root["parallelism"].integer(16, 1);
  root["percentageOfNodesToScore"].integer(0, 0, 100);
  for (const auto* key : {"enableProfiling", "enableContentionProfiling", "delayCacheUntilActive"})
    root[key].flag(false);

  const auto initial_backoff = root["podInitialBackoffSeconds"].integer(1, 1);
  SchedulerConfig config{.profiles = read_profiles(root["profiles"]),
                         .initial_backoff = std::chrono::seconds{initial_backoff},
                         .max_backoff = std::chrono::seconds{root["podMaxBackoffSeconds"].integer(10, initial_backoff)},
                         .client = read_client(root["clientConnection"]),
                         .election = read_election(root["leaderElection"]),
                         .extenders = read_extenders(root["extenders"])};
  for (auto& profile : config.profiles) {
    for (const auto& extender : config.extenders)
      std::ranges::copy(extender.ignored_by_scheduler, std::back_inserter(profile.args.fit.ignored_resources));
  }
  return config;
}

}  // namespace troupe
