#include "core/config_file/versions.hpp"

#include <set>

#include <nlohmann/json.hpp>

#include "core/config/setting.hpp"

namespace troupe {
namespace {

constexpr std::string_view config_group = "kubescheduler.config.k8s.io/";
constexpr std::array removed_plugins{"SelectorSpread", "EBSLimits", "GCEPDLimits", "AzureDiskLimits", "CinderLimits"};

/// `parent[key]`, or null if it is missing or of another type.
nlohmann::json* part_of(nlohmann::json* parent, const char* key, nlohmann::json::value_t type) {
  return parent && parent->is_object() && parent->contains(key) && (*parent)[key].type() == type ? &(*parent)[key]
                                                                                                 : nullptr;
}

bool names_plugin(const nlohmann::json& entry, std::string_view name) {
  return entry.is_object() && entry.value("name", nlohmann::json{}) == name;
}

void drop_removed(nlohmann::json* list, std::set<std::string>& dropped) {
  if (!list) return;
  for (const auto* name : removed_plugins) {
    if (std::erase_if(list->get_ref<nlohmann::json::array_t&>(),
                      [&](const auto& entry) { return names_plugin(entry, name); }) > 0)
      dropped.insert(name);
  }
}

void write_out_old_weights(nlohmann::json& profile) {
  auto* set = &profile;
  for (const auto* key : {"plugins", "multiPoint"}) {
    if (!set->is_object() && !set->is_null()) return;
    set = &(*set)[key];
  }
  if (!set->is_object() && !set->is_null()) return;
  for (const auto* name : {"TaintToleration", "NodeAffinity", "InterPodAffinity"}) {
    const auto lists = [&](const char* key, std::string_view wanted) {
      const auto* list = part_of(set, key, nlohmann::json::value_t::array);
      return list && std::ranges::any_of(*list, [&](const auto& entry) { return names_plugin(entry, wanted); });
    };
    if (lists("enabled", name) || lists("disabled", name) || lists("disabled", "*")) continue;
    if (auto& enabled = (*set)["enabled"]; enabled.is_null() || enabled.is_array())
      enabled.push_back({{"name", name}, {"weight", 1}});
  }
}

void upgrade_profile(nlohmann::json& profile, std::set<std::string>& dropped) {
  using Type = nlohmann::json::value_t;
  if (auto* plugins = part_of(&profile, "plugins", Type::object)) {
    for (auto& set : *plugins) {
      for (const auto* key : {"enabled", "disabled"}) drop_removed(part_of(&set, key, Type::array), dropped);
    }
  }
  auto* entries = part_of(&profile, "pluginConfig", Type::array);
  if (!entries) return;
  for (auto& entry : *entries) {
    if (auto* version = part_of(part_of(&entry, "args", Type::object), "apiVersion", Type::string))
      *version = cat(config_group, "v1");
  }
}

}  // namespace

std::vector<std::string> upgrade_to_v1(nlohmann::json& document) {
  const int beta = Setting{document}["apiVersion"].choice<int>({{"kubescheduler.config.k8s.io/v1", 0},
                                                                {"kubescheduler.config.k8s.io/v1beta3", 3},
                                                                {"kubescheduler.config.k8s.io/v1beta2", 2}});
  std::vector<std::string> warnings;
  if (beta == 0) return warnings;
  document["apiVersion"] = cat(config_group, "v1");
  auto& profiles = document["profiles"];
  if (profiles.is_null() || (profiles.is_array() && profiles.empty()))
    profiles = nlohmann::json::array({nlohmann::json::object()});
  if (!profiles.is_array()) return warnings;
  std::set<std::string> dropped;
  for (auto& profile : profiles) {
    upgrade_profile(profile, dropped);
    if (beta == 2) write_out_old_weights(profile);
  }
  if (beta == 2) {
    for (const auto* key : {"healthzBindAddress", "metricsBindAddress"}) document.erase(key);
  }
  warnings.reserve(dropped.size());
  for (const auto& name : dropped)
    warnings.push_back(cat("the plugin ", name, " no longer exists, and is dropped from the config"));
  return warnings;
}

}  // namespace troupe
