#pragma once

#include "core/queues/reports.hpp"
#include "runtime/metrics.hpp"

namespace troupe {

/// Volcano's gauges for each Queue, under its names.
class QueueGauges {
 public:
  explicit QueueGauges(Metrics& metrics) {
    const auto add = [&](const std::string& name, const std::string& help) {
      gauges_.push_back(metrics.gauge("volcano_queue_" + name, help, {"queue_name"}));
    };
    for (const auto phase : gang_phase_fields)
      add(cat("pod_group_", phase, "_count"), cat("The queue's PodGroups that are ", phase, "."));
    for (const auto& [figure, meaning] :
         {std::pair{"allocated", "uses"}, {"request", "asks for"}, {"deserved", "has as its fair share"}}) {
      add(cat(figure, "_milli_cpu"), cat("The CPU that the queue ", meaning, "."));
      add(cat(figure, "_memory_bytes"), cat("The memory that the queue ", meaning, "."));
    }
    add("share", "The largest ratio of the queue's use to its fair share.");
  }

  void show(const QueueReport& report) {
    auto gauge = gauges_.begin();
    const auto set = [&](auto value) { (*gauge++)(report.queue->name).Set(static_cast<double>(value)); };
    for (const auto count : report.usage.groups) set(count);
    for (const auto* amounts : {&report.used, &report.demand, &report.fair}) {
      set(amounts->get(resource::cpu));
      set(amounts->get(resource::memory));
    }
    set(report.share);
  }

  void remove(const std::string& queue) {
    for (auto& gauge : gauges_) gauge.remove(queue);
  }

 private:
  std::vector<GaugeMetric> gauges_;
};

}  // namespace troupe
