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

struct ProfileConfig {
  std::string name;
  /// For each Point, the plugins that run there, in order.
  std::vector<std::vector<WeightedPlugin>> plugins;
  /// By plugin name, its `args` as JSON.
  FlatMap<std::string> args;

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
  /// Queues are on only by `*`, and so stand back while Volcano's scheduler runs.
  bool queues_yield = true;
  bool quota = true;
  /// Likewise for Koordinator's.
  bool quota_yields = true;
  bool federation = true;
  /// Likewise for KubeFed's.
  bool federation_yields = true;

  /// From kube-controller-manager's form, such as `*` and `-queues`. Throws InputError.
  static Controllers parse(const std::vector<std::string>& names);
};

/// What `--evict` allows.
struct EvictionFlags {
  bool reclaim = false;
  bool preempt = false;

  /// From `none`, or a list such as `reclaim,preempt`. Throws InputError.
  static EvictionFlags parse(std::string_view list);
};

/// A KubeSchedulerConfiguration, defaulted and valid, with what the command line adds.
struct SchedulerConfig {
  std::vector<ProfileConfig> profiles;
  /// More scheduler names for the first profile.
  std::vector<std::string> aliases;
  /// The first profile takes every pod that no other names.
  bool serve_any_name = false;
  Duration initial_backoff = 1s;
  Duration max_backoff = 10s;
  ClientConfig client;
  ElectionConfig election;
  std::vector<ExtenderConfig> extenders;
  Controllers controllers;
  /// Absent allows all, except to pods that name `volcano`: Volcano's shipped config evicts nothing.
  std::optional<EvictionFlags> evictions;
  /// One for all profiles: that of those which have any.
  QuotaArgs quota;
  /// How often a failed write for a Queue is tried again. Negative for ever.
  std::int32_t max_queue_retries = 15;
  /// Every pod gets result annotations, not only those that ask.
  bool annotates_all = false;
  /// Nothing is placed or written, and the binds of another scheduler are judged.
  bool dry_run = false;
  /// All that was given, as JSON of v1 with every profile named.
  std::string document;
  /// What the user should know of it.
  std::vector<std::string> warnings;
};

}  // namespace troupe
