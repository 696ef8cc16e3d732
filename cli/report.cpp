#include "cli/report.hpp"

namespace troupe {
namespace {

std::string why_unbound(const Pod& pod, const EmbeddedCluster& cluster) {
  if (!pod.node.empty()) return "";
  if (pod.terminating) return "the pod is being deleted";
  if (pod.finished) return "the pod has finished";
  if (pod.gated && pod.unscheduled->empty()) return "Scheduling is blocked due to non-empty scheduling gates";
  return pod.gated ? pod.unscheduled->message : cluster.why_waiting(pod);
}

}  // namespace

Report Report::of(const std::vector<Shared<Pod>>& unbound, const EmbeddedCluster& cluster, const Ledger& ledger,
                  bool explained) {
  Report report{.evicted = cluster.evictions(), .explained = explained, .ledger = &ledger};
  report.pods.reserve(unbound.size());
  for (const auto& before : unbound) {
    const auto* current = cluster.current(*before);
    const auto& pod = current ? *current : *before;
    report.pods.push_back({&pod, current ? why_unbound(pod, cluster) : "the pod was placed and then preempted",
                           cluster.explanation(pod)});
    if (!pod.node.empty()) report.pods.back().claims = cluster.claims().claims_of(pod);
    report.bound += pod.node.empty() ? 0 : 1;
  }
  return report;
}

}  // namespace troupe
