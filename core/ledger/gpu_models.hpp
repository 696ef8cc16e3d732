#pragma once

#include <map>

#include "core/model/object.hpp"

namespace troupe {

/// The values of the node labels `RESOURCE.product`. Where nodes differ in one, or a Queue or a quota names one, each
/// is a resource of its own: `RESOURCE.VALUE`.
class GpuModels {
 public:
  /// By resource.
  using Models = std::map<std::string, std::vector<std::string>>;

  /// `change` is +1 or -1. Other kinds than nodes, Queues and quotas do not count.
  void count(const Object& object, int change);
  /// Whether `models` or `has_plugin_for` has changed since the last call.
  bool review();

  const Models& models() const { return models_; }
  /// Whether some node's allocatable has the extended resource.
  bool has_plugin_for(std::string_view resource) const { return plugin_nodes_.contains(resource); }

  /// Gives the models of a node with those labels the amounts of their resources.
  void add_own(const Labels& labels, Amounts& amounts) const;
  /// The models that the pod's node selector and affinity allow.
  std::vector<std::string> allowed(const std::string& resource, const Constraints& constraints) const;

  static std::string label_of(std::string_view resource) { return cat(resource, label_suffix); }
  static std::string name_of(std::string_view resource, std::string_view model) { return cat(resource, ".", model); }

 private:
  static constexpr std::string_view label_suffix = ".product";
  using Counts = std::map<std::string, std::int64_t, std::less<>>;

  void count_names(const Amounts& amounts, Counts& counts, int change);
  void count_name(const std::string& name, Counts& counts, int change);

  std::map<std::string, Counts> labelled_nodes_;
  Counts plugin_nodes_;
  /// By Queues and quotas.
  Counts named_;
  bool is_stale_ = false;
  Models models_;
  std::vector<std::string> plugins_;
};

}  // namespace troupe
