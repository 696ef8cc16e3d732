#include "core/planning/victim_source.hpp"

#include <ranges>

#include "core/placement/quota_admission.hpp"

namespace troupe {
namespace {

/// The causes in the order in which they are tried. Reclaim's tiers lie between the first two, the nearest relative's
/// lowest.
constexpr VictimRank overrun_rank = 0;
constexpr VictimRank rank_tier = VictimRank{1} << 32U;
constexpr VictimRank preempt_rank = (most_tree_depth + 1) * rank_tier;
constexpr VictimRank release_rank = preempt_rank + 1;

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

/// Reclaims from queues above their share, preempts workloads of lower priority, releases broken gangs, and takes
/// the pods that have broken the limit on which they passed the reservation.
class QueueSource final : public VictimSource {
 public:
  QueueSource(const Ledger& ledger, const Request& request, EvictionRights rights)
      : ledger_{ledger},
        names_{ledger.queues().tree().names()},
        request_{request},
        own_{request.queue()},
        priority_{request.workload.priority()},
        preempts_{rights.preempt && has_lower_priorities(ledger, request.workload)},
        preempts_anywhere_{request.workload.names_no_queue()},
        releases_{rights.release && ledger.queues().has_releasable_gangs()},
        takes_overruns_{rights.release && may_take_overruns(ledger, request.workload)} {
    if (rights.reclaim && own_) find_claims();
    as_kube_scheduler = preempts_anywhere_ && claims_.empty() && !takes_overruns_;
    own_gang = request.workload.gang();
  }

  bool is_empty() const { return claims_.empty() && !preempts_ && !releases_ && !takes_overruns_; }

  std::optional<VictimRank> rank_of(const VictimClass& victim) const override {
    if (is_overrun(victim)) return overrun_rank;
    // Positive floats are in the order of their bits, so the highest ratio comes first.
    if (const auto* claim = claim_on(victim))
      return (static_cast<VictimRank>(most_tree_depth - claim->fork->depth) * rank_tier) -
             (has_one_donor_ ? 0 : std::bit_cast<std::int32_t>(victim.queue->donor_ratio));
    if (may_preempt(victim)) return preempt_rank;
    return may_release(victim) ? std::optional{release_rank} : std::nullopt;
  }

  EvictionCause cause_of(const VictimClass& victim) const override {
    if (is_overrun(victim)) return EvictionCause::overrun;
    if (may_release(victim)) return EvictionCause::release;
    return claim_on(victim) ? EvictionCause::reclaim : EvictionCause::preempt;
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
      for (const auto& [record, row] : group->pods) resources.add(names_.resources_of(*record));
      const auto victim = VictimClass::of(ledger_, group->first());
      if (!is_overrun(victim) && !may_release(victim) && !may_reclaim(victim, group->cost, resources, taken) &&
          !may_preempt_elsewhere(victim, resources, taken))
        return group;
      for (const auto* level = victim.queue; level; level = level->parent) taken[level].add(resources);
    }
    return nullptr;
  }

 private:
  using Taken = absl::flat_hash_map<const QueueNode*, Resources>;

  /// The request's standing against the queues whose nearest common ancestor with its own is `fork`.
  struct Claim {
    const QueueNode* fork;
    /// The fork's child on the request's side.
    const QueueNode* claimant;
    /// The request is within `deserved` or `guarantee` there, and not only within a share by weight.
    bool is_promised;
  };

  /// A driver makes room for its executors too, so they must be within the share as well.
  Resources needed_later() const {
    const auto* gang = request_.workload.gang();
    if (!gang || gang->has_started()) return {};
    auto later = gang->min_resources;
    later.raise_to(request_.resources);
    later.add(request_.resources, -1);
    return later;
  }

  void find_claims() {
    const auto later = needed_later();
    for (const auto* level = own_; level->parent && request_.is_within_share(*level); level = level->parent) {
      const auto used = [&](ResourceId id) { return level->used[id] + request_.unnominated[id] + later[id]; };
      const auto is_over_later = [&](ResourceId id) {
        return later[id] > 0 && level->governs(id, request_.workload.gang()->min_resources) &&
               used(id) > ledger_.queues().tree().fair_with(*level, id, later[id]);
      };
      if (std::ranges::any_of(std::views::iota(ResourceId{0}, later.size()), is_over_later)) break;
      claims_.push_back({level->parent, level, is_within_promise(*level, request_.resources, used)});
    }
    if (!claims_.empty() && claims_.back().fork->donors == own_->donors) claims_.clear();
  }

  const Claim* claim_on(const VictimClass& victim) const {
    if (claims_.empty() || !victim.queue || victim.queue == own_ || victim.queue->donor_ratio == 0) return nullptr;
    const auto index = own_->depth - common_ancestor(*own_, *victim.queue).depth - 1;
    if (index >= claims_.size()) return nullptr;
    // Its replacement would preempt the request in return, for ever. Only a promise protects against that.
    const bool strikes_back = victim.preempts_anywhere && victim.workload_priority > priority_;
    return strikes_back && !claims_[index].is_promised ? nullptr : &claims_[index];
  }

  bool may_preempt(const VictimClass& victim) const {
    if (!preempts_ || victim.workload_priority >= priority_) return false;
    return preempts_anywhere_ || (victim.queue ? victim.queue == own_ : !victim.is_off_limits_to_queues);
  }

  /// One of higher priority would preempt the request in return.
  bool is_overrun(const VictimClass& victim) const {
    return takes_overruns_ && victim.has_overrun && victim.workload_priority <= priority_;
  }

  /// Of two broken gangs the earlier has the first go, so the later must wait until both may be released.
  bool may_release(const VictimClass& victim) const {
    const auto* gang = victim.releasable;
    if (!releases_ || !gang || gang->nominated > 0) return false;
    const auto& total = ledger_.queues().tree().total();
    return !is_broken_ || own_gang->is_releasable || request_.workload.rank(total) < Workload{*gang}.rank(total);
  }

  /// A queue that is within its promise would reclaim in return.
  bool may_preempt_elsewhere(const VictimClass& victim, const Resources& resources, Taken& taken) const {
    const auto& queue = *victim.queue;
    return may_preempt(victim) && holds_below(common_ancestor(*own_, queue), queue, [&](const QueueNode& level) {
             return !is_within_promise(level, resources,
                                       [&](ResourceId id) { return level.used[id] - taken[&level][id]; });
           });
  }

  bool may_reclaim(const VictimClass& victim, const VictimCost& cost, const Resources& resources, Taken& taken) const {
    const auto* claim = claim_on(victim);
    if (!claim || (!claim->is_promised && cost.over_budget > 0)) return false;
    const auto& queue = *victim.queue;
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
      const auto lack = std::max<Int128>(0, lacking(*claim->claimant, id));
      return borrows(queue, id) && resources[id] - surplus(queue, id) <= 2 * lack;
    };
    return holds_below(*claim->fork, queue,
                       [&](const QueueNode& level) {
                         return std::ranges::any_of(ids, [&](ResourceId id) { return borrows(level, id); });
                       }) &&
           std::ranges::all_of(ids, keeps_guarantee) && (claim->is_promised || std::ranges::any_of(ids, is_worth_it));
  }

  /// Of its fair share, without the request, some of whose pods may have been assigned since this source was made.
  Int128 lacking(const QueueNode& level, ResourceId id) const {
    return level.fair[id] - level.used[id] + (own_->used[id] - own_used_[id]) + request_.resources[id] -
           request_.unnominated[id];
  }

  const Ledger& ledger_;
  ResourceNames& names_;
  const Request& request_;
  const QueueNode* own_;
  Resources own_used_ = own_ ? own_->used : Resources{};
  std::int32_t priority_;
  bool preempts_;
  bool preempts_anywhere_;
  bool releases_;
  bool takes_overruns_;
  /// Its rank then need not change with each eviction, which lets searches share their order of nodes.
  bool has_one_donor_ = ledger_.queues().tree().root().donors == 1;
  bool is_broken_ = request_.workload.is_broken();
  /// From its own queue up.
  absl::InlinedVector<Claim, 2> claims_;
};

/// The preemptible pods of one quota: for a request of that quota those of lower priority, and otherwise all.
class QuotaSource final : public VictimSource {
 public:
  QuotaSource(const QuotaNode& own, const Request* request)
      : request_{request},
        is_within_share_{!request || !request->queue() || request->is_within_share(*request->queue())} {
    quota = &own;
    as_kube_scheduler = !request || request->workload.names_no_queue();
    own_gang = request ? request->workload.gang() : nullptr;
    // Revocation goes through the Eviction API, where the budgets have their say.
    weighs_budgets = request != nullptr;
  }

  std::optional<VictimRank> rank_of(const VictimClass& victim) const override {
    if (victim.quota != quota) return std::nullopt;
    if (!request_) return 0;
    const auto& own = request_->workload;
    // A victim that could preempt or reclaim in return would start a loop.
    const bool is_spared = victim.pod_priority >= request_->members.back()->priority ||
                           victim.workload_priority > own.priority() ||
                           (victim.queue && victim.queue != own.queue() && !is_within_share_);
    return is_spared ? std::nullopt : std::optional<VictimRank>{0};
  }

 private:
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

std::vector<std::unique_ptr<VictimSource>> victim_sources(const Ledger& ledger, const Request& request,
                                                          EvictionRights rights) {
  std::vector<std::unique_ptr<VictimSource>> sources;
  if (const auto* quota = rights.preempt_in_quota ? quota_to_preempt_in(ledger, request) : nullptr)
    sources.push_back(std::make_unique<QuotaSource>(*quota, &request));
  if (auto source = std::make_unique<QueueSource>(ledger, request, rights); !source->is_empty())
    sources.push_back(std::move(source));
  return sources;
}

std::unique_ptr<VictimSource> revocation_source(const QuotaNode& quota) {
  return std::make_unique<QuotaSource>(quota, nullptr);
}

bool has_lower_priorities(const Ledger& ledger, Workload workload) {
  const auto priority = workload.priority();
  if (workload.names_no_queue()) return ledger.has_pods_below(priority);
  return !workload.is_met() &&
         (has_key_below(workload.queue()->priorities, priority) || ledger.queues().has_unqueued_below(priority));
}

}  // namespace troupe
