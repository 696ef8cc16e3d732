#include "core/placement/device_allocator.hpp"

namespace troupe {
namespace {

const DeviceAttribute* attribute_of(const DevicePool::Entry& entry, const DeviceConstraint& constraint) {
  return entry.device->description->attributes.find(constraint.attribute);
}

bool has_result(const Allocation& allocation, const DeviceRequest& request, const DevicePool& pool,
                const Device& device) {
  return std::ranges::any_of(allocation.results, [&](const DeviceResult& each) {
    return each.device == device.name && each.request == request.name && each.pool == pool.name() &&
           each.driver == pool.driver();
  });
}

std::span<const Int128> consumed_of(const PoolUse& use, const DevicePool::Entry& entry) {
  return std::span{use.consumed}.subspan(entry.first_capacity, entry.shape.capacity->size());
}

}  // namespace

const PoolUse& PoolUses::of(const DevicePool& pool) const {
  for (const auto& [known, use] : own_) {
    if (known == &pool) return use;
  }
  return is_all_free_ ? pool.no_use() : pool.use();
}

PoolUse& PoolUses::edit(const DevicePool& pool) {
  for (auto& [known, use] : own_) {
    if (known == &pool) return use;
  }
  return own_.emplace_back(&pool, of(pool)).second;
}

void PoolUses::raise_to(const PoolUses& other) {
  for (const auto& [pool, use] : other.own_) edit(*pool).raise_to(use);
}

DeviceAllocator::DeviceAllocator(const DeviceInventory& devices, const NodeTable& nodes, NodeId row,
                                 std::span<const Claim> claims, int skipped_entries)
    : devices_{devices}, node_{*nodes.node(row)}, pools_{devices.pools_on(row)} {
  for (std::size_t i = 0; i < claims.size(); ++i) add_claim(i, claims[i], skipped_entries);
}

void DeviceAllocator::add_claim(std::size_t index, const Claim& claim, int skipped_entries) {
  const auto first_constraint = constraints_.size();
  for (const auto& rule : claim.spec->constraints) constraints_.push_back({&rule});
  for (const auto& entries : claim.spec->requests) {
    const auto& first = entries.front();
    const bool has_plugin = !first.extended_resource.empty() && node_.allocatable.get(first.extended_resource) > 0;
    if (has_plugin && first.fraction.empty()) continue;
    auto& options = requests_.emplace_back();
    const auto size = static_cast<int>(entries.size());
    for (int rank = claim.only ? 0 : std::min(skipped_entries, size - 1); rank < size; ++rank) {
      const auto& request = entries[rank];
      auto& option =
          options.emplace_back(&request, index, request.name.find('/') == std::string::npos ? -1 : rank, request.count);
      for (auto i = first_constraint; i < constraints_.size(); ++i) {
        if (request.is_among(constraints_[i].rule->requests)) option.constraints.push_back(i);
      }
      add_candidates(option, claim.only);
      if (has_plugin) option.obstacle = "a device plugin offers its GPUs, and cannot split them";
      option.is_hopeless |= has_plugin || option.count == 0 || option.count > std::ssize(option.candidates);
    }
  }
}

void DeviceAllocator::add_candidates(Option& option, const Allocation* only) const {
  const auto& request = *option.request;
  const auto* matcher = pools_.empty() ? nullptr : devices_.matcher(request.device_class, request.selectors);
  if (request.takes_all) option.count = 0;
  if (!matcher) return;
  std::size_t first_slot = 0;
  for (const auto* pool : pools_) {
    const auto& [matches, error] = matcher->in(*pool);
    const auto slots = std::exchange(first_slot, first_slot + matches.size());
    if (option.error.empty()) option.error = error;
    if (!pool->fault().empty()) {
      option.obstacle = cat("pool ", pool->name(), " of ", pool->driver(), " offers nothing: ", pool->fault());
      option.is_hopeless |= request.takes_all;
      continue;
    }
    option.candidates.reserve(option.candidates.size() + matches.size());
    for (std::size_t i = 0; i < matches.size(); ++i) {
      const auto& device = *pool->devices()[i].device;
      if (!matches[i] || !device.reach.includes(node_.name, node_.labels)) continue;
      const auto before = option.candidates.size();
      add_candidate(option, {slots + i, pool, i});
      if (only && !has_result(*only, request, *pool, device)) option.candidates.resize(before);
    }
  }
}

void DeviceAllocator::add_candidate(Option& option, Candidate candidate) const {
  const auto& entry = candidate.entry();
  const auto refuse = [&](const auto&... why) {
    if (option.obstacle.empty()) option.obstacle = cat("device ", entry.device->name, why...);
  };
  ++option.matching;
  auto consumed = entry.shape.consumption_of(*option.request);
  if (!consumed) {
    refuse(entry.shape.is_shared || option.request->fraction.empty() ? " cannot give that capacity"
                                                                     : " allows no shares");
    return;
  }
  candidate.consumed = std::move(*consumed);
  if (option.request->takes_all) ++option.count;
  for (const auto& taint : entry.taints) {
    if (tolerated(taint, option.request->tolerations)) continue;
    refuse(" has the taint ", taint.key);
    return;
  }
  for (const auto constraint : option.constraints) {
    if (candidate.values.emplace_back(attribute_of(entry, *constraints_[constraint].rule))) continue;
    refuse(" lacks the attribute ", constraints_[constraint].rule->attribute);
    return;
  }
  option.candidates.push_back(std::move(candidate));
}

AllocationOutcome DeviceAllocator::run(PoolUses& uses) {
  uses_ = &uses;
  picks_.clear();
  for (auto& constraint : constraints_) constraint.values.clear();
  steps_ = 0;
  if (search(0)) return AllocationOutcome::allocated;
  return steps_ > most_steps ? AllocationOutcome::timed_out : AllocationOutcome::impossible;
}

bool DeviceAllocator::search(std::size_t request) {
  if (request == requests_.size()) return !accepts || accepts(picks_);
  if (!could_meet_from(request + 1)) return false;
  return std::ranges::any_of(requests_[request], [&](const Option& option) {
    const auto earlier = std::ranges::count(picks_, option.claim, [](const Pick& each) { return each.option->claim; });
    if (option.is_hopeless || std::cmp_greater(option.count, most_results - earlier)) return false;
    auto order = available_for(option);
    sort(order);
    return take(request, option, order, option.count);
  });
}

/// Picks `left` more of `rest`, keeping their order.
bool DeviceAllocator::take(std::size_t request, const Option& option, std::span<const Candidate* const> rest,
                           std::int64_t left) {
  if (left == 0) return search(request + 1);
  if (most_of(option, rest) < left) return false;
  Order failed;
  for (; std::ssize(rest) >= left && steps_ <= most_steps; rest = rest.subspan(1)) {
    const auto& candidate = *rest.front();
    const auto is_like_it = [&](const Candidate* other) { return are_alike(candidate, *other); };
    if (!is_available(option, candidate) || std::ranges::any_of(failed, is_like_it)) continue;
    ++steps_;
    count(picks_.emplace_back(&option, &candidate), +1);
    // The first device settles the value of a `matchAttribute`, which may leave nothing for a later request.
    const bool settles = left == option.count && left > 1 && !option.constraints.empty();
    if ((!settles || could_meet_from(request + 1)) && take(request, option, rest.subspan(1), left - 1)) return true;
    count(picks_.back(), -1);
    picks_.pop_back();
    failed.push_back(&candidate);
  }
  return false;
}

void DeviceAllocator::count(const Pick& pick, int change) {
  const auto& [option, candidate] = pick;
  const auto& pool = *candidate->pool;
  if (!option->request->admin_access)
    pool.take(uses_->edit(pool), candidate->index, candidate->entry().shape.is_shared, candidate->consumed, change);
  for (std::size_t i = 0; i < option->constraints.size(); ++i) {
    auto& values = constraints_[option->constraints[i]].values;
    change > 0 ? values.push_back(candidate->values[i]) : values.pop_back();
  }
}

bool DeviceAllocator::is_available(const Option& option, const Candidate& candidate) const {
  for (std::size_t i = 0; i < option.constraints.size(); ++i) {
    const auto& [rule, values] = constraints_[option.constraints[i]];
    const auto is_same = [&](const DeviceAttribute* other) { return *other == *candidate.values[i]; };
    if (rule->is_distinct ? std::ranges::any_of(values, is_same) : !values.empty() && !is_same(values.front()))
      return false;
  }
  const auto& pool = *candidate.pool;
  const bool is_admin = option.request->admin_access;
  if (!is_admin && !pool.has_room(uses_->of(pool), candidate.index, candidate.consumed)) return false;
  // Not even with admin access does one claim get a device twice.
  const auto has_it = [&](const Pick& each) {
    return each.candidate->slot == candidate.slot && each.option->claim == option.claim;
  };
  return candidate.entry().shape.is_shared || std::ranges::none_of(picks_, has_it);
}

DeviceAllocator::Order DeviceAllocator::available_for(const Option& option) const {
  Order order;
  for (const auto& candidate : option.candidates) {
    if (is_available(option, candidate)) order.push_back(&candidate);
  }
  return order;
}

void DeviceAllocator::sort(Order& order) const {
  absl::InlinedVector<std::pair<std::tuple<bool, std::int64_t, std::size_t>, const Candidate*>, 16> ranked;
  for (const auto* each : order) {
    const auto free = each->pool->free_share((order_by ? order_by : uses_)->of(*each->pool), each->index);
    ranked.emplace_back(std::tuple{!each->entry().device->binding_conditions.empty(), free, each->slot}, each);
  }
  std::ranges::sort(ranked);
  std::ranges::copy(std::views::values(ranked), order.begin());
}

/// No more of them than this can be picked together.
std::int64_t DeviceAllocator::most_of(const Option& option, std::span<const Candidate* const> candidates) const {
  Order available;
  std::ranges::copy_if(candidates, std::back_inserter(available),
                       [&](const Candidate* each) { return is_available(option, *each); });
  auto most = option.request->admin_access ? std::ssize(available) : most_by_counters(available);
  for (std::size_t i = 0; i < option.constraints.size(); ++i) {
    if (!constraints_[option.constraints[i]].rule->is_distinct) continue;
    absl::flat_hash_set<DeviceAttribute> values;
    for (const auto* each : available) values.insert(*each->values[i]);
    most = std::min(most, std::ssize(values));
  }
  return most;
}

/// Each counter that all candidates of a set draw on limits how many of them fit.
std::int64_t DeviceAllocator::most_by_counters(const Order& candidates) const {
  std::int64_t most = 0;
  std::map<std::pair<const DevicePool*, std::size_t>, Order> by_set;
  for (const auto* each : candidates) {
    const auto set = uses_->of(*each->pool).is_held(each->index) ? std::nullopt : each->entry().set;
    set ? by_set[{each->pool, *set}].push_back(each) : void(++most);
  }
  for (const auto& [key, partitions] : by_set) {
    const auto& pool = *key.first;
    std::map<std::size_t, std::pair<std::size_t, std::int64_t>> least;
    for (const auto* each : partitions) {
      for (const auto& [counter, amount] : each->entry().draws) {
        auto& [users, smallest] = least.try_emplace(counter, 0, amount).first->second;
        ++users;
        smallest = std::min(smallest, amount);
      }
    }
    auto fitting = std::ssize(partitions);
    for (const auto& [counter, drawn] : least) {
      const auto free = saturated(pool.counters()[counter].value - uses_->of(pool).drawn[counter]);
      if (drawn.first == partitions.size() && drawn.second > 0) fitting = std::min(fitting, free / drawn.second);
    }
    most += fitting;
  }
  return most;
}

bool DeviceAllocator::could_meet_from(std::size_t request) const {
  return std::ranges::all_of(std::span{requests_}.subspan(request), [&](const std::vector<Option>& options) {
    return std::ranges::any_of(options, [&](const Option& option) {
      return !option.is_hopeless && most_of(option, available_for(option)) >= option.count;
    });
  });
}

/// Whether whatever can be done with one can be done with the other.
bool DeviceAllocator::are_alike(const Candidate& a, const Candidate& b) {
  if (options_by_slot_.empty()) {
    for (const auto& option : requests_ | std::views::join) {
      for (const auto& candidate : option.candidates) options_by_slot_[candidate.slot].push_back(&option);
    }
  }
  const auto& [first, second] = std::tie(a.entry(), b.entry());
  const auto& [first_use, second_use] = std::tie(uses_->of(*a.pool), uses_->of(*b.pool));
  const auto has_same_value = [&, &one = first, &other = second](const Constraint& each) {
    const auto* own = attribute_of(one, *each.rule);
    const auto* theirs = attribute_of(other, *each.rule);
    return own && theirs ? *own == *theirs : own == theirs;
  };
  const auto is_either = [&](const Pick& each) {
    return each.candidate->slot == a.slot || each.candidate->slot == b.slot;
  };
  return first.draws == second.draws && (a.pool == b.pool || first.draws.empty()) && first.shape == second.shape &&
         first_use.is_held(a.index) == second_use.is_held(b.index) &&
         first_use.holders[a.index] == second_use.holders[b.index] &&
         std::ranges::equal(consumed_of(first_use, first), consumed_of(second_use, second)) &&
         options_by_slot_.at(a.slot) == options_by_slot_.at(b.slot) &&
         std::ranges::all_of(constraints_, has_same_value) && std::ranges::none_of(picks_, is_either);
}

}  // namespace troupe
