#include "core/placement/plugins/shape.hpp"

namespace troupe {
namespace {

struct ShapePoint {
  std::int64_t utilization = 0;
  std::int64_t score = 0;
};

std::vector<ShapePoint> read_points(const Setting& points) {
  std::vector<ShapePoint> shape;
  for (const auto& point : points.items()) {
    point.allow_only({"utilization", "score"});
    const auto utilization = point["utilization"].integer(0, 0, 100);
    if (!shape.empty() && utilization <= shape.back().utilization) {
      point["utilization"].fail("must be above that of the point before");
    }
    shape.push_back({utilization, point["score"].integer(0, 0, 10)});
  }
  if (shape.empty()) points.fail("needs at least one point");
  return shape;
}

RatioTable tabulate(std::span<const ShapePoint> shape) {
  RatioTable table{};

  for (std::int64_t use = 0; use <= 100; ++use) {
    const auto next = std::ranges::lower_bound(shape, use, {}, &ShapePoint::utilization);
    auto score = 10 * (next == shape.end() ? shape.back() : *next).score;
    if (next != shape.begin() && next != shape.end()) {
      const auto& last = *std::prev(next);
      score = (10 * last.score) +
              ((score - (10 * last.score)) * (use - last.utilization) / (next->utilization - last.utilization));
    }
    table.at(use) = static_cast<double>(score);
  }
  return table;
}

}  // namespace

RatioTable read_shape(const Setting& points) { return tabulate(read_points(points)); }

}  // namespace troupe
