#include "actors/scheduling/scheduling_metrics.hpp"

#include "core/placement/plugins/registry.hpp"

namespace troupe {
namespace {

constexpr std::array<std::string_view, 4> queue_names{"active", "backoff", "unschedulable", "gated"};

}  // namespace

QueueMetrics::QueueMetrics(Metrics& metrics)
    : incoming_{metrics.counter("scheduler_queue_incoming_pods_total", "Pods that entered each queue, by cause.",
                                {"queue", "event"})},
      pending_{metrics.gauge("scheduler_pending_pods", "Pods that wait, by queue.", {"queue"})},
      unschedulable_{metrics.gauge("scheduler_unschedulable_pods",
                                   "Parked pods, counted for each plugin that rejected them.", {"plugin", "profile"})} {
  for (const auto name : queue_names) gauges_.insert(&pending_(name));
}

QueueMetrics::~QueueMetrics() {
  for (auto* gauge : gauges_) gauge->Set(0);
}

void QueueMetrics::entered(Stage stage, std::string_view event) {
  incoming_(queue_names.at(static_cast<std::size_t>(stage)), event).Increment();
}

void QueueMetrics::unschedulable(std::string_view profile, PluginSet rejecters, int change) {
  for (const auto& plugin : plugin_catalog()) {
    if ((rejecters & bit_of(plugin.id)) == 0) continue;
    auto& gauge = unschedulable_(plugin.name, profile);
    gauge.Set(gauge.Value() + change);
    gauges_.insert(&gauge);
  }
}

void QueueMetrics::show(const SchedulingQueue& queue, std::size_t active, std::size_t queued) {
  const std::array<std::size_t, queue_names.size()> in_queues{active, 0, queued - active, 0};
  for (std::size_t i = 0; i < queue_names.size(); ++i) {
    pending_(queue_names.at(i)).Set(static_cast<double>(queue.count(static_cast<Stage>(i)) + in_queues.at(i)));
  }
}

AttemptMetrics::AttemptMetrics(Metrics& metrics, const SchedulerConfig& config)
    : attempts_{metrics.counter("scheduler_schedule_attempts_total", "Attempts to place a pod, by result.",
                                {"result", "profile"})},
      attempt_duration_{metrics.histogram("scheduler_scheduling_attempt_duration_seconds",
                                          "Time that an attempt took: to its bind's result, or to its failure.",
                                          {0.001, 15}, {"result", "profile"})},
      algorithm_duration_{metrics.histogram("scheduler_scheduling_algorithm_duration_seconds",
                                            "Time spent choosing a node.", {0.001, 15})},
      point_duration_{metrics.histogram("scheduler_framework_extension_point_duration_seconds",
                                        "Time spent in each stage of an attempt.", {0.0001, 12},
                                        {"extension_point", "status", "profile"})},
      cache_size_{
          metrics.gauge("scheduler_cache_size", "Nodes, placed pods and assumed pods in the ledger.", {"type"})},
      conflicts_{
          metrics.counter("troupe_proposal_conflicts_total", "Proposals refused because their view was out of date.")},
      preemptions_{metrics.counter("scheduler_preemption_attempts_total",
                                   "Attempts to find victims for a pod that fits nowhere.")},
      victims_{metrics.histogram("scheduler_preemption_victims", "Victims chosen by one preemption.", {1, 7})},
      pod_attempts_{metrics.histogram("scheduler_pod_scheduling_attempts",
                                      "Attempts that a pod needed until it was bound.", {1, 5})},
      pod_duration_{metrics.histogram("scheduler_pod_scheduling_sli_duration_seconds",
                                      "Time from a pod's queueing to its bind.", {0.01, 20}, {"attempts"})} {
  conflicts_();
  preemptions_();
  victims_();
  for (const auto& profile : config.profiles) {
    for (const auto* result : {"scheduled", "unschedulable", "error"}) attempts_(result, profile.name);
  }
}

void AttemptMetrics::observe(const Pod& pod, bool is_in_line, Instant now) {
  is_in_line ? void(waits_.try_emplace(pod.uid, Wait{now})) : void(waits_.erase(pod.uid));
}

void AttemptMetrics::bound(const Pod& pod, Instant now) {
  const auto wait = waits_.extract(pod.uid);
  // A pod with no recorded attempt was placed by an earlier binder.
  if (!wait || wait.mapped().attempts == 0) return;
  const auto [since, attempts] = wait.mapped();
  pod_attempts_().Observe(attempts);
  pod_duration_(attempts < 15 ? cat(attempts) : "15+").Observe(in_seconds(now - since));
}

void AttemptMetrics::decided(std::string_view profile, const Decision& decision) {
  if (const auto wait = waits_.find(decision.uid); wait != waits_.end()) ++wait->second.attempts;
  const auto took = decision.filter_time + decision.score_time;
  algorithm_duration_().Observe(in_seconds(took));
  point_duration_("Filter", "Success", profile).Observe(in_seconds(decision.filter_time));
  if (decision.tried_preemption) preemptions_().Increment();

  if (decision.node.empty()) {
    attempt_ended(profile, decision.reason == WaitReason::error ? "error" : "unschedulable", took);
  } else {
    point_duration_("Score", "Success", profile).Observe(in_seconds(decision.score_time));
  }
}

void AttemptMetrics::bind_ended(std::string_view profile, bool succeeded, Duration took) {
  point_duration_("Bind", succeeded ? "Success" : "Error", profile).Observe(in_seconds(took));
  attempt_ended(profile, succeeded ? "scheduled" : "error", took);
}

void AttemptMetrics::show(const Ledger& ledger) {
  cache_size_("nodes").Set(static_cast<double>(ledger.nodes().count()));
  cache_size_("pods").Set(static_cast<double>(ledger.placed_count()));
  cache_size_("assumed_pods").Set(static_cast<double>(ledger.assumed_count()));
}

void AttemptMetrics::attempt_ended(std::string_view profile, std::string_view result, Duration took) {
  attempts_(result, profile).Increment();
  attempt_duration_(result, profile).Observe(in_seconds(took));
}

}  // namespace troupe
