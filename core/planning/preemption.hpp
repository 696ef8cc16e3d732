#pragma once

#include "core/placement/diagnosis.hpp"

namespace troupe {

/// The PostFilter of a pod in no queue: preemption within its quota, and then kube-scheduler's DefaultPreemption. It
/// sets the decision's nomination and victims, or its request to extenders, and adds to its message.
void preempt(Ledger& ledger, const Profile& profile, const CycleState& state, const Diagnosis& diagnosis,
             Decision& decision);

/// Whether the decision's victims are still the right ones, and still needed.
bool preemption_holds(Ledger& ledger, const Profile& profile, const Pod& pod, const Decision& decision);

/// The nominations that change with the decision: the pod's own, and those of lower priority that it displaces.
std::vector<Nomination> nominations_after(const Ledger& ledger, const Pod& pod, const Decision& decision);

}  // namespace troupe
