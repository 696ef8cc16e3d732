#include "core/ledger/quota_usage.hpp"

#include "core/model/counting.hpp"

namespace troupe {

QuotaNode* QuotaUsage::counted_in(const Pod& pod) const {
  if (!tree_ || pod.finished || (pod.terminating && args_.ignores_terminating) ||
      (args_.ignores_lingering && pod.lingers_from <= date_))
    return nullptr;
  return tree_->home_of(pod);
}

template <class Add>
QuotaNode* QuotaUsage::for_each_dimension(const Pod& pod, const Amounts& amounts, int change, Add add) const {
  auto* quota = counted_in(pod);
  if (!quota) return nullptr;
  const bool pinned = is_pinned(pod);
  for (auto& dimension : quota->dimensions) {
    if (const auto amount = amount_of(pod, amounts, dimension.resource); amount > 0)
      add(dimension, Int128{change} * amount, pinned);
  }
  return quota;
}

void QuotaUsage::replace_request(const Pod* before, const Pod* after, Changes& changes) {
  if (!tree_ && is_on()) changes.kinds |= change::quotas;
  const auto* left = before ? counted_in(*before) : nullptr;
  const auto* joined = after ? counted_in(*after) : nullptr;
  if (left == joined && (!left || (before->demand == after->demand && is_pinned(*before) == is_pinned(*after)))) return;
  if (left) count_request(*before, -1);
  if (joined) count_request(*after, +1);
  // A new pending pod in a built-in quota changes no quota's limit.
  if (left || !is_built_in_quota(joined->name) || !after->node.empty()) changes.kinds |= change::quotas;
}

void QuotaUsage::count_request(const Pod& pod, int change) {
  auto* quota = for_each_dimension(pod, pod.demand->wanted(), change, std::mem_fn(&QuotaResource::add_request));
  if (quota) quota->pods += change;
}

void QuotaUsage::count_as_request(const Pod& pod, const Amounts& charge, int change) const {
  for_each_dimension(pod, charge, change, std::mem_fn(&QuotaResource::add_request));
  for_each_dimension(pod, pod.demand->wanted(), -change, std::mem_fn(&QuotaResource::add_request));
}

void QuotaUsage::count_assigned(const PodRecord& record, int change) {
  const auto& pod = *record.pod;
  if (record.charge) count_as_request(pod, *record.charge, change);
  auto* quota =
      for_each_dimension(pod, record.charged(), change, [&](QuotaResource& dimension, Int128 amount, bool pinned) {
        dimension.add_used(amount, pinned, pod.priority);
        for (auto* level = &dimension; level && record.is_leaving; level = level->parent)
          level->leaving.add(amount, pinned);
      });
  if (!quota) return;
  quota->assigned += change;
  if (record.is_leaving) quota->leaving += change;
  if (!is_pinned(pod)) add_count(quota->preemptible, pod.priority, change);
}

void QuotaUsage::count_nominee(const Pod& pod, int change) {
  for_each_dimension(pod, pod.demand->least(), change, [&](QuotaResource& dimension, Int128 amount, bool pinned) {
    dimension.add_nominee(amount, pinned, pod.priority);
  });
}

void QuotaUsage::count_reserved(const Pod& pod, Tally QuotaResource::* part, int change) {
  for_each_dimension(pod, pod.demand->least(), change, [&](QuotaResource& dimension, Int128 amount, bool pinned) {
    for (auto* level = &dimension; level; level = level->parent) (level->*part).add(amount, pinned);
  });
}

void QuotaUsage::count(const Amounts& allocatable, int change) {
  if (tree_) tree_->add_allocatable(allocatable, change);
}

void QuotaUsage::observe(const ObjectChange& change, const Object* before, Changes& changes) {
  if ((bit_of(kind_of(change.object)) & quota_kinds) == 0) return;
  const auto* quota = as<Quota>(change.object);
  const auto* known = quota && before && !change.removed ? as<Quota>(*before) : nullptr;
  if (!known || known->uid != quota->uid || known->spec != quota->spec) {
    forget(changes);
  } else if (auto* node = tree_ ? tree_->find(quota->name) : nullptr; node && node->object->ns == quota->ns) {
    node->object = std::get<Shared<Quota>>(change.object);
  }
}

void QuotaUsage::set_date(WallTime date, Changes& changes) {
  date_ = date;
  if (args_.ignores_lingering) forget(changes);
}

void QuotaUsage::forget(Changes& changes) {
  tree_.reset();
  changes.kinds |= change::quotas | change::queues;
}

bool QuotaUsage::rebuild() {
  if (tree_ || !is_on()) return false;
  tree_.emplace(store_, args_);
  ++generation_;
  return true;
}

}  // namespace troupe
