#include "runtime/object_gauges.hpp"

namespace troupe {

ObjectGauges::GaugeHandle ObjectGauges::post(const std::string& key, Source source) {
  const auto take_down = [this, key](const Source* ended) {
    delete ended;
    const std::scoped_lock lock{mutex_};
    if (const auto found = notices_.find(key); found != notices_.end() && found->second.expired())
      notices_.erase(found);
  };
  GaugeHandle notice{new Source{std::move(source)}, take_down};
  const std::scoped_lock lock{mutex_};
  notices_[key] = notice;
  return notice;
}

std::vector<prometheus::MetricFamily> ObjectGauges::collect() const {
  std::vector<GaugeHandle> shown;
  {
    const std::scoped_lock lock{mutex_};
    shown.reserve(notices_.size());
    for (const auto& [key, notice] : notices_) shown.push_back(notice.lock());
  }
  std::vector<prometheus::MetricFamily> families;
  std::map<std::string, std::size_t> positions;
  const Sink sink = [&](const std::string& name, const std::string& help, Labels labels, double value) {
    const auto [position, is_new] = positions.try_emplace(name, families.size());
    const auto type = name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    if (is_new) families.push_back({name, help, type});
    auto& series = families[position->second].metric.emplace_back();
    series.label = std::move(labels);
    series.gauge.value = series.counter.value = value;
  };
  for (const auto& notice : shown) {
    if (notice) (*notice)(sink);
  }
  return families;
}

}  // namespace troupe
