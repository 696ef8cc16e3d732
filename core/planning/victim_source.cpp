#include "core/planning/victim_source.hpp"

#include <ranges>

#include "core/placement/quota_admission.hpp"

namespace troupe {
namespace {

/// A lone pod that names no Queue preempts as under kube-scheduler, whether or not the Queue `default` exists.
bool names_no_queue(Workload workload) {
  return workload.lone() && (!workload.queue() || (workload.lone()->pod->membership->queue.empty() &&
                                                   workload.queue()->name == default_queue));
}

/// Whether it holds for the queue, and for each ancestor below `top`.
template <class Predicate>
bool holds_below(const QueueNode& top, const QueueNode& queue, Predicate holds) {
  for (const auto* level = &queue; level == &queue || (level && level->depth > top.depth); level = level->parent) {
    if (!holds(*level)) return false;
  }
  return true;
}

/// The part of a queue's fair share that does not come from weights.
Int128 promised_to(const QueueNode& queue, ResourceId id) {
  const auto deserved = queue.deserved.find(id);
  return deserved == queue.deserved.end() ? queue.guarantee[id] : deserved->second;
}

/// Whether `used` is within the queue's promise, in those requested resources that it has one for.
template <class Used>
bool is_within_promise(const QueueNode& queue, const Resources& requested, Used used) {
  bool has_one = false;
  for (ResourceId id = pod_slots + 1; id < requested.size(); ++id) {
    if (requested[id] == 0 || promised_to(queue, id) == 0) continue;
    if (used(id) > promised_to(queue, id)) return false;
    has_one = true;
  }
  return has_one;
}

/// Reclaims from queues above their share, and preempts workloads of lower priority.
class QueueSource final : public VictimSource {
 public:
  QueueSource(const Ledger& ledger, const Request& request, EvictionRights rights)
      : names_{ledger.queues().tree().names()},
        request_{request},
        own_{request.queue()},
        priority_{request.workload.priority()},
        preempts_{rights.preempt && has_lower_priorities(ledger, request.workload)},
        preempts_anywhere_{names_no_queue(request.workload)} {
    if (rights.reclaim && own_ && request.is_within_share(*own_)) find_donors(ledger.queues().tree());
    as_kube_scheduler = preempts_anywhere_ && donors_.empty();
  }

  bool is_empty() const { return donors_.empty() && !preempts_; }

  std::optional<std::int32_t> rank_of(const PodRecord& record) const override {
    if (const auto* donor = donor_of(record)) return donor->rank;
    return may_preempt(record) ? std::optional{static_cast<std::int32_t>(donors_.size())} : std::nullopt;
  }

  EvictionCause cause_of(const PodRecord& record) const override {
    return donor_of(record) ? EvictionCause::reclaim : EvictionCause::preempt;
  }

  const VictimGroup* refusal(std::span<const VictimGroup> groups) const override {
    std::vector<const VictimGroup*> order;
    for (const auto& group : groups) {
      const auto* queue = Workload{group.first()}.queue();
      if (own_ && queue && queue != own_) order.push_back(&group);
    }
    // Only the last may take its queue below its share, so that should be the largest.
    std::ranges::stable_sort(order, {}, [](const VictimGroup* group) { return group->cost.size; });
    Taken taken;
    for (const auto* group : order) {
      Resources resources;
      for (const auto& [record, row] : group->pods) resources.add(names_.resources_of(*record->pod));
      if (!may_reclaim(*group, resources, taken) && !may_preempt_elsewhere(group->first(), resources, taken))
        return group;
      for (const auto* level = Workload{group->first()}.queue(); level; level = level->parent)
        taken[level].add(resources);
    }
    return nullptr;
  }

 private:
  using Taken = absl::flat_hash_map<const QueueNode*, Resources>;

  struct Donor {
    /// The nearest ancestor that it shares with the request's queue, and that one's child on the request's side.
    const QueueNode* fork;
    const QueueNode* claimant;
    /// The request is within `deserved` or `guarantee` there, and not only within a share by weight.
    bool is_promised;
    std::int32_t rank = 0;
  };

  void find_donors(const QueueTree& tree) {
    std::vector<std::pair<std::pair<std::size_t, Fraction>, const QueueNode*>> order;
    for (const auto& [name, queue] : tree.nodes()) {
      if (&queue == own_ || !is_donor(queue)) continue;
      const auto& fork = common_ancestor(*own_, queue);
      if (!holds_below(fork, *own_, [&](const QueueNode& level) { return request_.is_within_share(level); })) continue;
      const auto& claimant = child_towards(fork, *own_);
      const auto used = [&](ResourceId id) { return claimant.used[id] + request_.unnominated[id]; };
      donors_[&queue] = {&fork, &claimant, is_within_promise(claimant, request_.resources, used)};
      order.push_back({{fork.depth, queue.ratio()}, &queue});
    }
    // The nearest relative first, and then the highest ratio.
    std::ranges::sort(order, std::greater{}, &decltype(order)::value_type::first);
    for (std::size_t i = 1; i < order.size(); ++i)
      donors_[order[i].second].rank = donors_[order[i - 1].second].rank + (order[i].first < order[i - 1].first ? 1 : 0);
  }

  const Donor* donor_of(const PodRecord& record) const {
    if (donors_.empty()) return nullptr;
    const Workload victim{record};
    const auto found = donors_.find(victim.queue());
    if (found == donors_.end()) return nullptr;
    // Its replacement would preempt the request in return, for ever. Only a promise protects against that.
    const bool strikes_back = names_no_queue(victim) && victim.priority() > priority_ && !record.pod->never_preempts;
    return strikes_back && !found->second.is_promised ? nullptr : &found->second;
  }

  bool may_preempt(const PodRecord& record) const {
    const Workload victim{record};
    if (!preempts_ || victim.priority() >= priority_) return false;
    return preempts_anywhere_ ||
           (victim.queue() ? victim.queue() == own_ : record.served && !record.pod->membership->critical);
  }

  /// A queue that is within its promise would reclaim in return.
  bool may_preempt_elsewhere(const PodRecord& record, const Resources& resources, Taken& taken) const {
    const auto& queue = *Workload{record}.queue();
    return may_preempt(record) && holds_below(common_ancestor(*own_, queue), queue, [&](const QueueNode& level) {
             return !is_within_promise(level, resources,
                                       [&](ResourceId id) { return level.used[id] - taken[&level][id]; });
           });
  }

  bool may_reclaim(const VictimGroup& group, const Resources& resources, Taken& taken) const {
    const auto* donor = donor_of(group.first());
    if (!donor || (!donor->is_promised && group.cost.over_budget > 0)) return false;
    const auto& queue = *Workload{group.first()}.queue();
    const auto ids = std::views::iota(ResourceId{0}, resources.size());
    const auto surplus = [&](const QueueNode& level, ResourceId id) {
      return level.used[id] - taken[&level][id] - level.fair[id];
    };
    const auto borrows = [&](const QueueNode& level, ResourceId id) {
      return surplus(level, id) > 0 && level.governs(id, resources);
    };
    const auto keeps_guarantee = [&](ResourceId id) {
      return resources[id] == 0 || queue.used[id] - taken[&queue][id] - resources[id] >= queue.guarantee[id];
    };
    // A share by weight is a preference, so it does not cost the donor more than twice what the claimant lacks.
    const auto is_worth_it = [&](ResourceId id) {
      const auto lack = std::max<Int128>(0, lacking(*donor->claimant, id));
      return borrows(queue, id) && resources[id] - surplus(queue, id) <= 2 * lack;
    };
    return holds_below(*donor->fork, queue,
                       [&](const QueueNode& level) {
                         return std::ranges::any_of(ids, [&](ResourceId id) { return borrows(level, id); });
                       }) &&
           std::ranges::all_of(ids, keeps_guarantee) && (donor->is_promised || std::ranges::any_of(ids, is_worth_it));
  }

  /// Of its fair share, without the request, some of whose pods may have been assigned since this source was made.
  Int128 lacking(const QueueNode& level, ResourceId id) const {
    return level.fair[id] - level.used[id] + (own_->used[id] - own_used_[id]) + request_.resources[id] -
           request_.unnominated[id];
  }

  ResourceNames& names_;
  const Request& request_;
  const QueueNode* own_;
  Resources own_used_ = own_ ? own_->used : Resources{};
  std::int32_t priority_;
  bool preempts_;
  bool preempts_anywhere_;
  absl::flat_hash_map<const QueueNode*, Donor> donors_;
};

/// The preemptible pods of one quota: for a request of that quota those of lower priority, and otherwise all.
class QuotaSource final : public VictimSource {
 public:
  QuotaSource(const Ledger& ledger, const QuotaNode& own, const Request* request)
      : ledger_{ledger},
        request_{request},
        is_within_share_{!request || !request->queue() || request->is_within_share(*request->queue())} {
    quota = &own;
    as_kube_scheduler = !request || names_no_queue(request->workload);
    // Revocation goes through the Eviction API, where the budgets have their say.
    weighs_budgets = request != nullptr;
  }

  std::optional<std::int32_t> rank_of(const PodRecord& record) const override {
    if (request_) {
      const Workload victim{record};
      const auto& own = request_->workload;
      // A victim that could preempt or reclaim in return would start a loop.
      if (record.pod->priority >= request_->members.back()->priority || victim == own ||
          victim.priority() > own.priority() || (victim.queue() && victim.queue() != own.queue() && !is_within_share_))
        return std::nullopt;
    }
    return is_candidate_in(*quota, ledger_, *record.pod) ? std::optional{0} : std::nullopt;
  }

 private:
  const Ledger& ledger_;
  const Request* request_;
  bool is_within_share_;
};

/// Null unless all members are in one quota that has pods for them to preempt.
const QuotaNode* quota_to_preempt_in(const Ledger& ledger, const Request& request) {
  const auto& lowest = *request.members.back();
  const auto* quota = quota_with_candidates(ledger, lowest);
  const auto is_in_it = [&](const Pod* pod) { return ledger.quotas().home_of(*pod) == quota; };
  if (!quota || !std::ranges::all_of(request.members, is_in_it)) return nullptr;
  return request.members.size() == 1 && check_quota({lowest, ledger, nullptr, request.yields}, *quota, true) ? nullptr
                                                                                                             : quota;
}

}  // namespace

void VictimCost::add(const VictimCost& other) {
  over_budget += other.over_budget;
  rank = std::max(rank, other.rank);
  ends_workload |= other.ends_workload;
  std::tie(priority, age) = std::max(std::pair{priority, age}, std::pair{other.priority, other.age});
  size += other.size;
  priority_sum += other.priority_sum;
  pods += other.pods;
}

std::vector<std::unique_ptr<VictimSource>> victim_sources(const Ledger& ledger, const Request& request,
                                                          EvictionRights rights) {
  std::vector<std::unique_ptr<VictimSource>> sources;
  if (const auto* quota = rights.preempt_in_quota ? quota_to_preempt_in(ledger, request) : nullptr)
    sources.push_back(std::make_unique<QuotaSource>(ledger, *quota, &request));
  if (auto source = std::make_unique<QueueSource>(ledger, request, rights); !source->is_empty())
    sources.push_back(std::move(source));
  return sources;
}

std::unique_ptr<VictimSource> revocation_source(const Ledger& ledger, const QuotaNode& quota) {
  return std::make_unique<QuotaSource>(ledger, quota, nullptr);
}

bool is_donor(const QueueNode& queue) {
  return !queue.priorities.empty() && (queue.exists() || queue.name == default_queue) &&
         queue.object->spec.reclaimable && queue.ratio() > Fraction{1, 1};
}

bool has_lower_priorities(const Ledger& ledger, Workload workload) {
  const auto priority = workload.priority();
  if (names_no_queue(workload)) return ledger.has_pods_below(priority);
  return !workload.is_met() &&
         (has_key_below(workload.queue()->priorities, priority) || ledger.queues().has_unqueued_below(priority));
}

}  // namespace troupe
