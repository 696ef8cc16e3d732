#pragma once

#include "core/binding/writes.hpp"
#include "core/explain/attempt_record.hpp"
#include "core/placement/decision.hpp"
#include "core/placement/profile.hpp"

namespace troupe {

/// Completes the records of scheduling attempts for the binder. An attempt that chose a node ends with its bind.
class AttemptRecorder {
 public:
  void decided(const Shared<Pod>& pod, const Decision& decision) {
    AttemptRecord record{pod, *decision.explanation, decision.node, decision.message, decision.nomination.value_or("")};
    if (decision.node.empty()) {
      ended_.push_back(std::move(record));
    } else {
      binding_[pod->uid] = std::move(record);
    }
  }

  void bind_ended(const BindResult& result, const SchedulerConfig& config) {
    auto entry = result.outcome == BindOutcome::unknown ? decltype(binding_)::node_type{}
                                                        : binding_.extract(result.binding.pod->uid);
    if (!entry) return;
    auto& record = ended_.emplace_back(std::move(entry.mapped()));
    record.bind_error =
        result.outcome == BindOutcome::bound
            ? ""
            : cat(result.outcome == BindOutcome::refused ? "" : "the pod is gone or bound elsewhere ", result.detail);
    const auto binder = std::ranges::find_if(config.extenders, &ExtenderConfig::binds);
    if (result.binding.by_extender && binder != config.extenders.end()) record.bound_by = binder->display_url();
  }

  /// Returns the finished records, including those of pods that were forgotten before their bind.
  std::vector<AttemptRecord> take(const Ledger& ledger) {
    std::erase_if(binding_, [&](auto& entry) {
      const auto* pod = ledger.find_pod(entry.first);
      if (pod && !pod->row) ended_.emplace_back(entry.second).message = std::string{"its volumes were not bound"};
      return !pod || !pod->row;
    });
    return std::exchange(ended_, {});
  }

 private:
  std::map<std::string, AttemptRecord> binding_;
  std::vector<AttemptRecord> ended_;
};

}  // namespace troupe
