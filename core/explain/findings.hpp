#pragma once

#include <nlohmann/json.hpp>

#include "core/explain/wait_report.hpp"
#include "core/placement/diagnosis.hpp"
#include "core/placement/quota_admission.hpp"
#include "core/planning/planner.hpp"

namespace troupe {

// Describes what blocks a pod and suggests remedies. Nothing here changes the ledger.

/// A remedy, and the object changes that applying it would cause.
struct Fix {
  Remedy remedy;
  std::vector<ObjectChange> changes;
  /// Set if the fix changes an amount: fixes with the same key add up, and `words` gives the text for their sum.
  std::string key;
  std::int64_t amount = 0;
  std::function<std::string(std::int64_t)> words;

  static Fix in_words(std::string text) { return {{std::move(text)}}; }

  static Fix of(Remedy::Verb verb, const Object& after, const nlohmann::json& patch, std::string text) {
    const auto identity = ObjectIdentity::of(after);
    return {{std::move(text), verb, kind_of(after), std::string{identity.ns}, std::string{identity.name},
             patch.is_null() ? "" : patch.dump()},
            {{after, verb == Remedy::Verb::remove}}};
  }

  /// The text is `before`, the amount with its resource, and `after`.
  Fix by(std::int64_t by_amount, const std::string& resource, const std::string& before,
         const std::string& after = "") && {
    key = cat(before, "/", resource);
    amount = by_amount;
    words = [=](std::int64_t sum) { return cat(before, amount_text(resource, sum), " ", resource, after); };
    return std::move(*this);
  }
};

/// The patch of `spec` that sets a field such as `schedulingPolicy.gang.minCount`.
inline nlohmann::json spec_patch(std::string field, nlohmann::json value) {
  std::ranges::replace(field, '.', '/');
  nlohmann::json patch;
  patch[nlohmann::json::json_pointer{"/" + field}] = std::move(value);
  return patch;
}

struct Finding {
  WaitCause blocker = WaitCause::none;
  std::string summary;
  std::vector<Fix> fixes;
  /// As in WaitReport.
  std::vector<std::pair<std::string, std::int64_t>> domains;
  /// Would do in place of the fixes.
  std::optional<Remedy> alternative;
};

// In hold_findings.cpp.

std::optional<Finding> find_gate(const Ledger& ledger, const PodRecord& record);
Finding hold_finding(const Ledger& ledger, Workload workload, const Hold& hold);
Finding missing_pods_finding(const Ledger& ledger, const Gang& gang, const Shortfall& missing);
Finding reservation_finding(const Ledger& ledger, Workload holder, WallTime now);

// In limit_findings.cpp.

Finding queue_limit_finding(const Ledger& ledger, Workload workload, const OverLimit& over);
std::optional<Finding> find_quota(const CycleState& state);

// In topology_findings.cpp.

Finding topology_finding(const Ledger& ledger, Planner& planner, Transaction& transaction, const Request& request,
                         const NoDomain& none);

// In device_findings.cpp.
std::optional<Finding> find_missing_claim(const Ledger& ledger, const PodRecord& record);
/// For the nearest node, which DynamicResources refuses. `summary` is the filters' message.
Finding device_finding(const CycleState& state, std::string summary, NodeId row);

// In pod_fixes.cpp.
/// For a pod that VolumeBinding refuses as a whole, or on every node. Nothing if its claims are not at fault.
std::optional<Fix> fix_volumes(const CycleState& state);
/// For a pod that its spread constraints keep off the node.
Fix fix_spread(const CycleState& state, NodeId row);

// In node_findings.cpp.

/// For a pod that fits nowhere. `lacking` pods like it are still to be placed.
Finding node_finding(const Profile& profile, const CycleState& state, std::int64_t lacking);

/// Suggests adding nodes like the one that has the most of the resource.
Fix more_capacity(const Ledger& ledger, const std::string& resource, Int128 amount);

}  // namespace troupe
