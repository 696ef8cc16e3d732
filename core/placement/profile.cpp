#include "core/placement/profile.hpp"

#include <nlohmann/json.hpp>

namespace troupe {
namespace {

constexpr PluginSet every_plugin = ~PluginSet{0};

std::vector<std::unique_ptr<const Plugin>> make_plugins(const ProfileConfig& config,
                                                        std::span<const ExtenderConfig> extenders) {
  std::vector<std::unique_ptr<const Plugin>> plugins;
  for (const auto& info : plugin_catalog()) {
    const auto* text = config.args.find(info.name);
    const auto args = text ? nlohmann::json::parse(*text) : nlohmann::json{};
    plugins.push_back(info.make ? info.make(Setting{args}, extenders) : nullptr);
  }
  return plugins;
}

}  // namespace

Profile::Profile(const SchedulerConfig& whole, std::size_t index)
    : config_{&whole.profiles.at(index)},
      name_{config_->name},
      index_{index},
      extenders_{whole.extenders},
      preempts_{config_->runs(PluginId::default_preemption, Point::post_filter)},
      packs_{config_->runs(PluginId::device_packing, Point::score)},
      evictions_{whole.evictions ? whole.evictions : config_->evictions},
      records_all_{whole.annotates_all},
      plugins_{make_plugins(*config_, extenders_)},
      pre_filters_{stages_at(Point::pre_filter)},
      filters_{stages_at(Point::filter)},
      scorers_{stages_at(Point::score)},
      reservers_{stages_at(Point::reserve)} {
  const auto stage = [&](PluginId id) { return Stage{id, plugin(id), plugin_info(id).default_weight}; };
  pre_filters_.insert(pre_filters_.begin(), {stage(PluginId::unsupported), stage(PluginId::elastic_quota)});
  filters_.insert(filters_.begin(), {stage(PluginId::elastic_quota), stage(PluginId::queue_affinity)});
  scorers_.push_back(stage(PluginId::queue_affinity));
  // A pod that is bound without its claims allocated never starts.
  for (auto* stages : {&pre_filters_, &filters_, &reservers_}) {
    if (std::ranges::count(*stages, PluginId::dynamic_resources, &Stage::id) == 0)
      stages->push_back(stage(PluginId::dynamic_resources));
  }
  filters_.push_back(stage(PluginId::charge_limits));
  if (extenders_.empty()) return;
  for (auto* stages : {&filters_, &scorers_}) stages->push_back(stage(PluginId::extender));
}

std::vector<Profile::Stage> Profile::stages_at(Point point) const {
  std::vector<Stage> stages;
  for (const auto& [id, weight] : config_->at(point)) {
    if (plugin(id)) stages.push_back({id, plugin(id), weight});
  }
  return stages;
}

void Profile::filter(const CycleState& state, FilterResult& result, ScanPlan* plan) const {
  run_filters(state, result, every_plugin, plan);
}

void Profile::run_filters(const CycleState& state, FilterResult& result, PluginSet chosen, ScanPlan* plan) const {
  for (const auto& stage : pre_filters_) {
    if ((chosen & bit_of(stage.id)) == 0) continue;
    result.set_plugin(stage.id);
    stage.plugin->pre_filter(state, result);
  }
  for (const auto& stage : filters_) {
    if ((chosen & bit_of(stage.id)) == 0 || (plan && stage.plugin->plan_filter(state, *plan))) continue;
    result.set_plugin(stage.id);
    stage.plugin->filter(state, result);
  }
}

bool Profile::admits(const CycleState& state, NodeId node) const {
  FilterResult result{state.nodes().only(node)};
  filter(state, result);
  return result.remaining().contains(node);
}

bool Profile::minds(const CycleState& state, const Pod& other) const {
  return std::ranges::any_of(filters_, [&](const Stage& stage) { return stage.plugin->minds(state, other); });
}

EvictionRights Profile::eviction_rights(const Pod& pod, const ObjectStore& store) const {
  if (!store.eviction_ban().empty()) return {};
  const bool by_default = *pod.scheduler_name != volcano_scheduler;
  const auto [reclaim, preempt, release] = evictions_.value_or(EvictionFlags{by_default, by_default, by_default});
  return {reclaim, preempt && preempts_, preempt, release};
}

void Profile::score(const Stage& stage, const CycleState& state, const NodeSet& feasible, Scores& scores) const {
  stage.plugin->score(state, feasible, scores);
  if (scores.form() == Scores::Form::skipped || !packs_ || !state.ledger.has_accelerators() ||
      !stage.plugin->gives_way_to_packing(state))
    return;
  scores.set_to_zero(feasible.where([&](NodeId node) {
    const auto has_some = [&](std::string_view name) {
      return state.nodes().node(node)->allocatable.get(name) >= whole_device;
    };
    return std::ranges::any_of(resource::gpus, has_some) || state.ledger.devices().accelerators_on(node).count > 0;
  }));
}

Assignment Profile::assignment_for(const CycleState& state, NodeId node) const {
  Assignment assignment{state.pod.uid, state.nodes().name(node)};
  for (const auto& stage : reservers_) stage.plugin->reserve(state, node, assignment);
  return assignment;
}

Profiles::Profiles(Shared<SchedulerConfig> config) : config_{std::move(config)} {
  while (profiles_.size() < config_->profiles.size()) profiles_.emplace_back(*config_, profiles_.size());
}

const Profile* Profiles::serving(const Pod& pod) const {
  if (!config_->controllers.pods) return nullptr;
  for (const auto& profile : profiles_) {
    if (*profile.name() == *pod.scheduler_name) return &profile;
  }
  const bool adopted = config_->serve_any_name || std::ranges::count(config_->aliases, *pod.scheduler_name) > 0;
  return adopted ? &profiles_.front() : nullptr;
}

EvictionRights Profiles::eviction_rights(Workload workload, std::span<const Pod* const> pods,
                                         const ObjectStore& store) const {
  if (workload.never_preempts()) return {};
  EvictionRights common{true, true, true, true};
  for (const auto* pod : pods) {
    const auto own = serving(*pod)->eviction_rights(*pod, store);
    common = {common.reclaim && own.reclaim, common.preempt && own.preempt,
              common.preempt_in_quota && own.preempt_in_quota, common.release && own.release};
  }
  return common;
}

}  // namespace troupe
