#pragma once

#include "core/status/queue_reports.hpp"
#include "core/status/resource_seconds.hpp"
#include "runtime/object_gauges.hpp"

namespace troupe {

/// The gauges for one Queue, under Volcano's metric names.
inline ObjectGauges::GaugeHandle post_queue_gauges(ObjectGauges& board, const QueueReport& report) {
  return board.post("queue/" + report.queue->name, [report](const ObjectGauges::Sink& sink) {
    const auto show = [&](const std::string& name, const std::string& help, auto value) {
      sink("volcano_queue_" + name, help, {{"queue_name", report.queue->name}}, static_cast<double>(value));
    };
    for (std::size_t i = 0; i < gang_phase_fields.size(); ++i) {
      const auto phase = gang_phase_fields.at(i);
      show(cat("pod_group_", phase, "_count"), cat("The queue's PodGroups that are ", phase, "."),
           report.usage.groups.at(i));
    }
    std::set<std::string> others;
    for (const auto* amounts : {&report.used, &report.demand, &report.fair, &report.queue->spec.capability}) {
      for (const auto& [name, amount] : *amounts) {
        if (name != resource::cpu && name != resource::memory && name != resource::pods) others.insert(name);
      }
    }
    const auto show_amounts = [&](std::string_view figure, std::string_view meaning, const Amounts& amounts) {
      show(cat(figure, "_milli_cpu"), cat("The CPU that the queue ", meaning, "."), amounts.get(resource::cpu));
      show(cat(figure, "_memory_bytes"), cat("The memory that the queue ", meaning, "."),
           amounts.get(resource::memory));
      // Volcano counts these in thousandths too, and dashboards made for it rely on that.
      for (const auto& name : others) {
        sink(cat("volcano_queue_", figure, "_scalar_resources"),
             cat("Thousandths of each other resource that the queue ", meaning, "."),
             {{"queue_name", report.queue->name}, {"resource", name}},
             1000 * in_units(name, static_cast<double>(amounts.get(name))));
      }
    };
    show_amounts("allocated", "uses", report.used);
    show_amounts("request", "asks for", report.demand);
    show_amounts("deserved", "has as its fair share", report.fair);
    show("share", "The largest ratio of the queue's use to its fair share.", report.share);
  });
}

}  // namespace troupe
