#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

/// Configs may name it, but it filters nothing: UnsupportedFeatures holds every pod that has a claim.
class DynamicResources final : public Plugin {
 public:
  explicit DynamicResources(const Setting& args) {
    for (const auto* key : {"filterTimeout", "bindingTimeout"}) args[key].duration(10s);
  }
  bool skips(const CycleState&) const override { return true; }
};

}  // namespace

PluginInfo dynamic_resources_plugin() {
  using enum Point;
  return {.name = "DynamicResources",
          .points = {pre_enqueue, pre_filter, filter, post_filter, score, reserve, pre_bind},
          .args = {"filterTimeout", "bindingTimeout"},
          .make = make_plugin<DynamicResources>};
}

}  // namespace troupe
