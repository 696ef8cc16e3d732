#pragma once

#include <string>
#include <vector>

#include "core/config/extenders.hpp"
#include "core/config/extension_points.hpp"
#include "core/config/quota_args.hpp"
#include "core/model/time.hpp"

namespace troupe {

struct WeightedPlugin {
  PluginId id{};
  std::int32_t weight = 1;

  bool operator==(const WeightedPlugin&) const = default;
};

/// What `--evict` allows.
struct EvictionFlags {
  bool reclaim = false;
  bool preempt = false;
  bool release = false;

  /// From `none`, or a list such as `reclaim,preempt`. Throws InputError.
  static EvictionFlags parse(std::string_view list);
};

/// The entry of `pluginConfig` for troupe's own settings.
inline constexpr std::string_view own_args_name = "Troupe";

struct ProfileConfig {
  std::string name;
  /// For each Point, the plugins that run there, in order.
  std::vector<std::vector<WeightedPlugin>> plugins;
  /// By plugin name, its `args` as JSON.
  FlatMap<std::string> args;
  /// From those settings. `--evict` wins over the first. Only the first profile's waiting time counts.
  std::optional<EvictionFlags> evictions;
  std::optional<Duration> max_wait;

  const std::vector<WeightedPlugin>& at(Point point) const { return plugins.at(static_cast<std::size_t>(point)); }
  bool runs(PluginId id, Point point) const {
    return std::ranges::find(at(point), id, &WeightedPlugin::id) != at(point).end();
  }
};

struct ClientConfig {
  std::string kubeconfig;
  /// Requests a second. Negative means no limit.
  double qps = 50;
  std::int32_t burst = 100;
};

struct ElectionConfig {
  bool enabled = true;
  Duration lease_duration = 15s;
  Duration renew_deadline = 10s;
  Duration retry_period = 2s;
  std::string ns = "kube-system";
  std::string name = "kube-scheduler";
};

/// The features that `--controllers` leaves on.
struct Controllers {
  bool pods = true;
  bool queues = true;
  bool commands = true;
  /// Queues were enabled only by `*`, so troupe leaves them to Volcano's scheduler while that runs.
  bool queues_yield = true;
  bool quota = true;
  /// The same for quotas and Koordinator's scheduler.
  bool quota_yields = true;
  bool federation = true;
  /// The same for federation and KubeFed.
  bool federation_yields = true;

  /// From kube-controller-manager's form, such as `*` and `-queues`. Throws InputError.
  static Controllers parse(const std::vector<std::string>& names);
};

/// A KubeSchedulerConfiguration, defaulted and valid, with what the command line adds.
struct SchedulerConfig {
  std::vector<ProfileConfig> profiles;
  /// More scheduler names for the first profile.
  std::vector<std::string> aliases;
  /// The first profile also schedules pods whose schedulerName matches no profile.
  bool serve_any_name = false;
  Duration initial_backoff = 1s;
  Duration max_backoff = 10s;
  ClientConfig client;
  ElectionConfig election;
  std::vector<ExtenderConfig> extenders;
  Controllers controllers;
  /// Absent allows all, except to pods that name `volcano`: Volcano's shipped config evicts nothing.
  std::optional<EvictionFlags> evictions;
  /// Shared by all profiles. Those that set ElasticQuota args must agree.
  QuotaArgs quota;
  /// How many times a failed write to a Queue is retried. Negative for no limit.
  std::int32_t max_queue_retries = 15;
  /// Every pod gets result annotations, not only those that ask.
  bool annotates_all = false;
  /// Bind and write nothing; compare another scheduler's binds with troupe's choices.
  bool dry_run = false;
  /// The input as v1 JSON, with every profile named.
  std::string document;
  std::vector<std::string> warnings;
};

}  // namespace troupe
