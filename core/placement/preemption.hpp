#pragma once

#include "core/placement/diagnosis.hpp"

namespace troupe {

/// Preemption within the pod's quota, and then kube-scheduler's DefaultPreemption, for a pod that fits nowhere. It sets
/// the decision's nomination and victims, or its question to extenders, and returns the verdict for the message, which
/// is empty if it chose a node.
std::string preempt(Ledger& ledger, const Profile& profile, const Subject& subject, const Diagnosis& diagnosis,
                    Decision& decision);

/// Whether the decision's victims are still the right ones, and still needed.
bool preemption_holds(Ledger& ledger, const Profile& profile, const Pod& pod, const Decision& decision);

/// The nominations that change with the decision: the pod's own, and those of lower priority that it displaces.
std::vector<Nomination> nominations_after(const Ledger& ledger, const Pod& pod, const Decision& decision);

}  // namespace troupe
