#include "core/placement/profile.hpp"

#include "core/placement/plugins/plugins.hpp"

namespace troupe {
namespace {

constexpr PluginSet every_plugin = ~PluginSet{0};

}  // namespace

Profile::Profile(const ProfileConfig& config, std::size_t index)
    : config_{&config},
      name_{config.name},
      index_{index},
      pre_filters_{stages_at(Point::pre_filter)},
      filters_{stages_at(Point::filter)},
      scorers_{stages_at(Point::score)} {}

std::vector<Profile::Stage> Profile::stages_at(Point point) {
  std::vector<Stage> stages;
  for (const auto& [id, weight] : config_->at(point)) {
    auto& plugin = plugins_[id];
    if (!plugin) plugin = make_plugin(id, config_->args);
    if (plugin) stages.push_back({id, plugin.get(), weight});
  }
  return stages;
}

void Profile::filter(const Subject& subject, Sieve& sieve, ScanPlan* plan) const {
  if (const auto& obstacle = subject.constraints().obstacle; !obstacle.empty()) {
    sieve.hand_to(PluginId::dynamic_resources);
    sieve.refuse_pod(obstacle);
    return;
  }
  run_filters(subject, sieve, every_plugin, plan);
}

void Profile::run_filters(const Subject& subject, Sieve& sieve, PluginSet chosen, ScanPlan* plan) const {
  for (const auto& stage : pre_filters_) {
    if ((chosen & bit_of(stage.id)) == 0) continue;
    sieve.hand_to(stage.id);
    stage.plugin->pre_filter(subject, sieve);
  }
  for (const auto& stage : filters_) {
    if ((chosen & bit_of(stage.id)) == 0 || (plan && stage.plugin->plan_filter(subject, *plan))) continue;
    sieve.hand_to(stage.id);
    stage.plugin->filter(subject, sieve);
  }
}

bool Profile::admits(const Subject& subject, NodeId node) const {
  auto only = subject.nodes().none();
  only.insert(node);
  Sieve sieve{std::move(only)};
  filter(subject, sieve);
  return sieve.remaining().contains(node);
}

bool Profile::passes_any(const Subject& subject, PluginSet chosen, const SparseNodeSet& nodes) const {
  if (nodes.empty()) return false;
  auto candidates = subject.nodes().none();
  candidates |= nodes;
  Sieve sieve{std::move(candidates) & subject.nodes().all()};
  run_filters(subject, sieve, chosen, nullptr);
  return !sieve.remaining().empty();
}

bool Profile::could_help(const Subject& subject, PluginSet rejecters, const Changes& changes) const {
  if (rejecters == 0) return (changes.kinds & change::node_added) != 0;
  bool waits_for_room = false;
  for (const auto& [id, plugin] : plugins_) {
    if ((rejecters & bit_of(id)) == 0 || !plugin) continue;
    const auto relevant = changes.kinds & (plugin->retry_on() | change::node_added);
    // Nodes seldom change, so one lifted rejection is enough: the attempt keeps the pod's message true.
    if ((relevant & change::of_nodes) != 0 && passes_any(subject, bit_of(id), changes.altered)) return true;
    waits_for_room |= (relevant & change::pod_left) != 0;
  }
  // Pods leave all the time, so here the node must satisfy every rejecter.
  return waits_for_room && passes_any(subject, rejecters, changes.relieved);
}

Profiles::Profiles(Shared<SchedulerConfig> config) : config_{std::move(config)} {
  for (const auto& profile : config_->profiles) profiles_.emplace_back(profile, profiles_.size());
}

const Profile* Profiles::serving(const Pod& pod) const {
  for (const auto& profile : profiles_) {
    if (*profile.name() == *pod.scheduler_name) return &profile;
  }
  const bool adopted = config_->serve_any_name || std::ranges::count(config_->aliases, *pod.scheduler_name) > 0;
  return adopted ? &profiles_.front() : nullptr;
}

}  // namespace troupe
