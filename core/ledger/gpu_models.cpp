#include "core/ledger/gpu_models.hpp"

#include <ranges>

#include "core/model/counting.hpp"

namespace troupe {

void GpuModels::count_name(const std::string& name, Counts& counts, int change) {
  const auto before = counts.size();
  add_count(counts, name, change);
  is_stale_ |= counts.size() != before;
}

void GpuModels::count_names(const Amounts& amounts, Counts& counts, int change) {
  for (const auto& [name, amount] : amounts) {
    if (is_extended_resource(name) && (amount > 0 || &counts == &named_)) count_name(name, counts, change);
  }
}

void GpuModels::count(const Object& object, int change) {
  if (const auto* node = as<Node>(object)) {
    count_names(node->allocatable, plugin_nodes_, change);
    for (const auto& [key, value] : node->labels) {
      if (key.ends_with(label_suffix) && is_extended_resource(key) && !value.empty())
        count_name(value, labelled_nodes_[key.substr(0, key.size() - label_suffix.size())], change);
    }
  } else if (const auto* queue = as<Queue>(object)) {
    for (const auto* amounts : {&queue->spec.capability, &queue->spec.deserved, &queue->spec.guarantee})
      count_names(*amounts, named_, change);
  } else if (const auto* quota = as<Quota>(object)) {
    count_names(quota->spec.max, named_, change);
  }
}

bool GpuModels::review() {
  if (!std::exchange(is_stale_, false)) return false;
  std::erase_if(labelled_nodes_, [](const auto& each) { return each.second.empty(); });
  Models models;
  for (const auto& [resource, counts] : labelled_nodes_) {
    const auto is_of_it = [prefix = name_of(resource, "")](const auto& each) { return each.first.starts_with(prefix); };
    const auto values = std::views::keys(counts);
    if (counts.size() > 1 || std::ranges::any_of(named_, is_of_it)) models[resource] = {values.begin(), values.end()};
  }
  const auto names = std::views::keys(plugin_nodes_);
  const std::vector plugins(names.begin(), names.end());
  const bool has_new_plugins = std::exchange(plugins_, plugins) != plugins;
  return std::exchange(models_, models) != models || has_new_plugins;
}

void GpuModels::add_own(const Labels& labels, Amounts& amounts) const {
  for (const auto& [resource, values] : models_) {
    const auto amount = amounts.get(resource);
    if (const auto model = amount > 0 ? labels.get(label_of(resource)) : ""; !model.empty())
      amounts[name_of(resource, model)] = amount;
  }
}

std::vector<std::string> GpuModels::allowed(const std::string& resource, const Constraints& constraints) const {
  const auto label = label_of(resource);
  const auto* selected = constraints.node_selector.find(label);
  const auto& terms = constraints.node_affinity.required;
  auto values = models_.at(resource);
  std::erase_if(values, [&](const std::string& value) {
    const auto allows = [&](const NodeTerm& term) {
      return std::ranges::all_of(term.on_labels,
                                 [&](const Requirement& each) { return each.key != label || each.accepts(&value); });
    };
    return (selected && *selected != value) || (terms && std::ranges::none_of(*terms, allows));
  });
  return values;
}

}  // namespace troupe
