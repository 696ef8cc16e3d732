#include "core/placement/plugin.hpp"

namespace troupe {
namespace {

constexpr std::int32_t image_volumes_count_from = 36;
constexpr std::int64_t mebibyte = 1 << 20;
constexpr std::int64_t least_that_counts = 23 * mebibyte;
constexpr std::int64_t most_per_container = 1000 * mebibyte;

class ImageLocality final : public Plugin {
 public:
  void score(const CycleState& state, const NodeSet& feasible, Scores& scores) const override {
    const auto& constraints = state.constraints();
    std::vector<std::string> with_volumes;
    if (!constraints.volume_images.empty() && state.store().access().kubernetes_version >= image_volumes_count_from) {
      with_volumes = constraints.images;
      with_volumes.insert(with_volumes.end(), constraints.volume_images.begin(), constraints.volume_images.end());
    }
    const auto& images = with_volumes.empty() ? constraints.images : with_volumes;
    const auto most = most_per_container * static_cast<std::int64_t>(images.size());
    std::span<std::int64_t> bytes;
    for (const auto& image : images) {
      const auto* by_size = state.nodes().index().image(image);
      if (!by_size) continue;
      if (bytes.empty()) bytes = scores.vary(feasible);
      // An image on few nodes counts for less, or those nodes would draw every pod.
      std::size_t holders = 0;
      for (const auto& [size, nodes] : *by_size) holders += nodes.count();
      const auto spread = static_cast<double>(holders) / static_cast<double>(state.nodes().count());
      for (const auto& [size, nodes] : *by_size) {
        const auto share =
            static_cast<std::int64_t>(std::min(static_cast<double>(size) * spread, static_cast<double>(most)));
        nodes.for_each([&](NodeId node) { bytes[node] += share; });
      }
    }
    if (bytes.empty()) {
      scores.fill(0);
      return;
    }
    feasible.for_each([&](NodeId node) {
      bytes[node] = max_score * (std::clamp(bytes[node], least_that_counts, most) - least_that_counts) /
                    (most - least_that_counts);
    });
  }
};

}  // namespace

PluginInfo image_locality_plugin() {
  return {.name = "ImageLocality", .points = {Point::score}, .make = make_plugin<ImageLocality>};
}

}  // namespace troupe
