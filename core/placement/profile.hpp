#pragma once

#include <map>

#include "core/model/shared.hpp"
#include "core/placement/plugin.hpp"

namespace troupe {

/// A profile's plugins, built and in order.
class Profile {
 public:
  struct Stage {
    PluginId id;
    const Plugin* plugin;
    std::int64_t weight;
  };

  /// `config` must outlive the profile.
  Profile(const ProfileConfig& config, std::size_t index);

  const ProfileConfig& config() const { return *config_; }
  const Shared<std::string>& name() const { return name_; }
  std::size_t index() const { return index_; }
  const std::vector<Stage>& scorers() const { return scorers_; }

  /// Runs the filters in order. With a `plan`, those that can join it do so instead.
  void filter(const Subject& subject, Sieve& sieve, ScanPlan* plan = nullptr) const;
  bool admits(const Subject& subject, NodeId node) const;

  /// Whether a pod that `rejecters` kept off every node is worth another attempt. Never false if it now fits.
  bool could_help(const Subject& subject, PluginSet rejecters, const Changes& changes) const;

 private:
  std::vector<Stage> stages_at(Point point);
  void run_filters(const Subject& subject, Sieve& sieve, PluginSet chosen, ScanPlan* plan) const;
  bool passes_any(const Subject& subject, PluginSet chosen, const SparseNodeSet& nodes) const;

  const ProfileConfig* config_;
  Shared<std::string> name_;
  std::size_t index_;
  std::map<PluginId, std::unique_ptr<const Plugin>> plugins_;
  std::vector<Stage> pre_filters_;
  std::vector<Stage> filters_;
  std::vector<Stage> scorers_;
};

/// All profiles of a config.
class Profiles {
 public:
  explicit Profiles(Shared<SchedulerConfig> config);

  const SchedulerConfig& config() const { return *config_; }
  /// Null for another scheduler's pod.
  const Profile* serving(const Pod& pod) const;

 private:
  Shared<SchedulerConfig> config_;
  std::vector<Profile> profiles_;
};

}  // namespace troupe
