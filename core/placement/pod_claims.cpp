#include "core/placement/pod_claims.hpp"

#include "core/ledger/device_charges.hpp"
#include "core/placement/device_results.hpp"
#include "core/placement/room.hpp"

namespace troupe {
namespace {

using Pick = DeviceAllocator::Pick;

void count_in(PoolUses& uses, const DeviceInventory& devices, const Allocation& allocation, int change) {
  for (const auto& result : allocation.results) {
    if (const auto* pool = devices.find_pool(result)) pool->take(uses.edit(*pool), result, change);
  }
}

/// Asks `holds` again only for the blocks that have changed.
template <class Predicate>
NodeSet where_cached(const NodeTable& nodes, const NodeSet& among, DeviceFits::Blocks& known, Predicate holds) {
  // A search for victims asks about one node again and again.
  if (among.count() == 1) return among.where(holds);
  auto found = nodes.none();
  known.resize(found.block_count());
  for (std::size_t block = 0; block < found.block_count(); ++block) {
    auto& [version, bits] = known[block];
    if (among.block(block) != 0 &&
        std::exchange(version, nodes.resources().version(block)) != nodes.resources().version(block)) {
      bits = 0;
      for_each_bit(block, nodes.all().block(block),
                   [&, &own = bits](NodeId row) { own |= holds(row) ? bit_of(row) : 0; });
    }
    found.set_block(block, bits & among.block(block));
  }
  return found;
}

void count_scarcest(const DeviceAllocator& allocator, DeviceFit& fit) {
  const auto is_plain = [](const DeviceAllocator::Candidate& each) {
    return !each.entry().shape.is_shared && !each.entry().set;
  };
  const auto is_free = [](const DeviceAllocator::Candidate& each) { return !each.pool->use().is_held(each.index); };
  for (const auto& options : allocator.requests()) {
    const auto& option = options.front();
    if (options.size() > 1 || option.request->admin_access || !std::ranges::all_of(option.candidates, is_plain))
      continue;
    const auto free = std::ranges::count_if(option.candidates, is_free);
    if (fit.wanted == 0 || option.count - free > fit.wanted - fit.free)
      std::tie(fit.wanted, fit.free) = std::pair{option.count, free};
  }
}

bool has_no_place_for(const CycleState& state, const ClaimState& claim) {
  if (!claim.object || claim.pods.size() + (*claim.object)->reserved_for.size() <= most_consumers) return false;
  std::set<std::string> users{state.pod.uid};
  for (const auto& each : (*claim.object)->reserved_for) {
    if (!claim.removed.contains(each.uid)) users.insert(each.uid);
  }
  for (const auto& uid : claim.pods) {
    if (const auto* record = state.ledger.find_pod(uid); record && record->row) users.insert(uid);
  }
  return users.size() > most_consumers;
}

std::string holder_of(const DeviceAllocator::Candidate& candidate) {
  std::set<std::string> claims;
  for (const auto& [result, claim] : candidate.pool->results()) {
    if (result->device == candidate.entry().device->name) claims.insert(*claim);
  }
  return claims.empty() ? "kept for a pod that is about to start" : "held by claim " + *claims.begin();
}

std::string why_taken(const DeviceAllocator::Candidate& candidate, const PoolUse& use) {
  const auto& pool = *candidate.pool;
  const auto counter = pool.short_counter(use, candidate.index);
  const auto& name = candidate.entry().device->name;
  if (!counter) return cat("device ", name, " is ", holder_of(candidate));
  const auto set = std::ranges::upper_bound(pool.sets(), *counter, {}, &DevicePool::CounterSet::end);
  return cat("device ", name, " needs more of the counter ", set->name, "/", pool.counters()[*counter].name,
             " than is left");
}

}  // namespace

PodClaims::PodClaims(const CycleState& state) : state_{state}, demand_{*state.pod.demand->devices} {
  for (std::size_t i = 0; i < demand_.claims.size(); ++i) {
    const auto& [spec, key] = demand_.claims[i];
    const auto* claim = key.empty() ? nullptr : state.ledger.claims().find(key);
    if (claim && claim->allocation()) {
      allocated_.push_back({claim, {*claim->claim(), *claim->allocation()}});
    } else {
      pending_.push_back({spec.get()});
      needs_.push_back(i);
    }
    if (state.chosen) pin(i, state_of(i));
    is_in_use_ |= claim && has_no_place_for(state, *claim);
  }
  table_ = state.chosen ? std::make_shared<DeviceFits::Table>()
                        : state.ledger.device_fits().find(state.pod.demand->devices, needs_, state.skipped_entries);
  if (!state.chosen) table_->nodes.resize(state.nodes().capacity());
}

/// Holds the claim to what was chosen for it on an earlier view.
void PodClaims::pin(std::size_t need, const ClaimState* claim) {
  static const Allocation nothing;
  const auto choice = std::ranges::find_if(*state_.chosen, [&](const ClaimChoice& each) {
    return claim ? each.claim->uid == (*claim->object)->uid && each.claim->name == (*claim->object)->name
                 : each.claim->is_extended;
  });
  const auto& chosen = choice == state_.chosen->end() ? nothing : *choice->allocation;
  is_outdated_ |= claim && choice == state_.chosen->end();
  if (needs_.empty() || needs_.back() != need) {
    is_outdated_ |= !claim || !(*claim->allocation())->has_devices_of(chosen);
  } else {
    is_outdated_ |= choice != state_.chosen->end() && choice->claim->allocation;
    pending_.back().only = &chosen;
  }
}

const ClaimState* PodClaims::state_of(std::size_t need) const {
  for (const auto* claim : state_.ledger.claims().of(state_.pod)) {
    if (claim->object && !(*claim->object)->is_extended && need-- == 0) return claim;
  }
  return nullptr;
}

std::string PodClaims::name_of(std::size_t need) const {
  const auto* claim = state_of(need);
  return claim ? (*claim->object)->name : cat(state_.pod.name, "-extended-resources");
}

bool PodClaims::reaches(NodeId row) const {
  const auto& node = *state_.nodes().node(row);
  return !is_outdated_ && std::ranges::all_of(allocated_, [&](const Allocated& each) {
    return each.choice.allocation->reach.includes(node.name, node.labels);
  });
}

NodeSet PodClaims::reached(const NodeSet& among) const {
  return allocated_.empty() && !is_outdated_ ? among : among.where([&](NodeId row) { return reaches(row); });
}

DeviceAllocator PodClaims::allocator_for(NodeId row) const {
  return {state_.ledger.devices(), state_.nodes(), row, pending_, state_.skipped_entries};
}

DeviceFit& PodClaims::fit_on(NodeId row) const {
  if (row >= table_->nodes.size()) table_->nodes.resize(row + 1);
  auto& fit = table_->nodes[row];
  if (fit.version == state_.nodes().version(row)) return fit;
  auto allocator = allocator_for(row);
  PoolUses uses;
  fit = {state_.nodes().version(row), allocator.run(uses)};
  count_scarcest(allocator, fit);
  if (fit.outcome != AllocationOutcome::allocated) return fit;
  const DeviceAllocator::Option* last = nullptr;
  for (const auto& [option, candidate] : allocator.picks()) {
    constexpr int most_entries = 8;
    if (std::exchange(last, option) != option && option->rank >= 0) fit.preference += most_entries - option->rank;
  }
  for (const auto* pool : allocator.pools())
    pool->add_accelerators(uses.of(*pool), state_.nodes().name(row), fit.after);
  for (const auto& [name, amount] : charge_for(allocator.picks()))
    table_->dearest[name] = std::max(table_->dearest.get(name), amount);
  return fit;
}

/// Whether the pod sees other devices as held there than the ledger does.
bool PodClaims::has_own_view(NodeId row) const {
  const auto& nodes = state_.nodes();
  const bool has_remote = !state_.ledger.devices().remote_pools().empty();
  return (has_remote ? !nodes.nominated().empty() : !nodes.nominees_on(row).empty()) ||
         std::ranges::any_of(allocated_, [](const Allocated& each) { return !each.state->held; });
}

NodeSet PodClaims::fitting(const NodeSet& among) const {
  if (pending_.empty()) return among;
  const auto fits_as_seen = [&](NodeId row) {
    auto uses = uses_on(row);
    return allocator_for(row).run(uses) == AllocationOutcome::allocated;
  };
  if (state_.chosen) return among.where(fits_as_seen);
  const auto& nodes = state_.nodes();
  auto found = where_cached(nodes, among, table_->fitting,
                            [&](NodeId row) { return fit_on(row).outcome == AllocationOutcome::allocated; });
  if (nodes.nominated().empty() && allocated_.empty()) return found;
  if (!allocated_.empty() || !state_.ledger.devices().remote_pools().empty())
    return found.where([&](NodeId row) { return !has_own_view(row) || fits_as_seen(row); });
  const bool yields_to_all = yields_to_all_nominees(state_);
  return found - (nodes.existing(nodes.nominated()) & found).where([&](NodeId row) {
    if (!yields_to_all) return !fits_as_seen(row);
    auto& fits = fit_on(row).fits_beside_nominees.at(static_cast<std::size_t>(state_.yields));
    if (!fits) fits = fits_as_seen(row);
    return !*fits;
  });
}

bool PodClaims::fits_when_free(NodeId row) const {
  auto& fit = fit_on(row);
  if (!fit.fits_when_free) {
    PoolUses uses{true};
    fit.fits_when_free =
        fit.outcome == AllocationOutcome::allocated || allocator_for(row).run(uses) != AllocationOutcome::impossible;
  }
  return *fit.fits_when_free;
}

NodeSet PodClaims::fitting_when_free(const NodeSet& among) const {
  return where_cached(state_.nodes(), among, table_->fitting_when_free,
                      [&](NodeId row) { return fits_when_free(row); });
}

NodeSet PodClaims::timed_out(const NodeSet& among) const {
  return where_cached(state_.nodes(), among, table_->timed_out,
                      [&](NodeId row) { return fit_on(row).outcome == AllocationOutcome::timed_out; });
}

std::int64_t PodClaims::lacking_on(NodeId row) const {
  std::int64_t pods = 1;
  const bool shares_none = std::ranges::all_of(demand_.claims, &std::string::empty, &DeviceDemand::Need::key);
  if (shares_none && state_.yields != Yields::to_reserved_start)
    state_.for_each_nominee_on(row,
                               [&](const Pod& nominee) { pods += nominee.demand->devices.get() == &demand_ ? 1 : 0; });
  const auto& fit = fit_on(row);
  return (pods * fit.wanted) - fit.free;
}

PoolUses PodClaims::uses_on(NodeId row) const {
  PoolUses uses;
  if (!has_own_view(row)) return uses;
  std::set<std::string> done;
  for (const auto& need : demand_.claims) done.insert(need.key);
  // Its victims may share a claim with it, which it then keeps.
  for (const auto& [claim, choice] : allocated_) {
    if (!claim->held) count_in(uses, state_.ledger.devices(), *choice.allocation, +1);
  }
  std::vector<std::pair<const Pod*, NodeId>> reserved;
  const auto add_nominees = [&](NodeId node) {
    state_.for_each_nominee_on(node, [&](const Pod& nominee) {
      if (!has_claims(nominee)) return;
      const auto* record = state_.ledger.find_pod(nominee.uid);
      record && record->nominated == node ? set_aside(nominee, node, uses, nullptr, done)
                                          : void(reserved.emplace_back(&nominee, node));
    });
  };
  add_nominees(row);
  const auto pools = state_.ledger.devices().pools_on(row);
  if (std::ranges::any_of(pools, &DevicePool::is_remote))
    (state_.nodes().existing(state_.nodes().nominated()) - state_.nodes().only(row)).for_each(add_nominees);
  set_aside_reserved(reserved, uses, done);
  return uses;
}

/// Takes the devices that the nominee would get or, while it could get none, all that it could use.
void PodClaims::set_aside(const Pod& nominee, NodeId row, PoolUses& uses, const PoolUses* order_by,
                          std::set<std::string>& done) const {
  std::vector<DeviceAllocator::Claim> claims;
  for (const auto& [spec, key] : nominee.demand->devices->claims) {
    const auto* claim = key.empty() ? nullptr : state_.ledger.claims().find(key);
    if (key.empty() || (claim && !claim->allocation() && done.insert(key).second)) claims.push_back({spec.get()});
  }
  DeviceAllocator allocator{state_.ledger.devices(), state_.nodes(), row, claims};
  allocator.order_by = order_by;
  if (allocator.run(uses) == AllocationOutcome::allocated) return;
  for (const auto& option : allocator.requests() | std::views::join) {
    for (const auto& each :
         option.request->admin_access ? std::span<const DeviceAllocator::Candidate>{} : option.candidates)
      each.pool->take(uses.edit(*each.pool), each.index, false, {}, +1);
  }
}

void PodClaims::set_aside_reserved(std::span<const std::pair<const Pod*, NodeId>> pods, PoolUses& uses,
                                   std::set<std::string>& done) const {
  if (pods.empty()) return;
  // By the reserved start the awaited pods have gone, and theirs are the devices to count on first.
  auto later = uses;
  const auto& ledger = state_.ledger;
  for (const auto& [pod, row] : state_.yields == Yields::to_reserved_start
                                    ? std::span{ledger.awaited_pods()}
                                    : decltype(std::span{ledger.awaited_pods()}){}) {
    if (!row || std::ranges::count(std::views::values(pods), *row) == 0) continue;
    for (const auto* claim : ledger.claims().of(*pod)) {
      if (claim->held && claim->pods.size() == 1) count_in(later, ledger.devices(), **claim->held, -1);
    }
  }
  for (const auto& [pod, row] : pods) set_aside(*pod, row, later, &uses, done);
  uses.raise_to(later);
}

Amounts PodClaims::charge_for(std::span<const Pick> picks) const {
  Amounts charge;
  for (const auto& [option, candidate] : picks) {
    if (!option->request->admin_access)
      add_charge(*state_.store().find<DeviceClass>(option->request->device_class), candidate->entry().shape,
                 candidate->consumed, charge);
  }
  return charge;
}

Amounts PodClaims::whole_charge(Amounts of_devices, NodeId row) const {
  const auto& ledger = state_.ledger;
  const auto& node = *state_.nodes().node(row);
  add_amounts(plain_requests_on(ledger.devices(), *state_.pod.demand, node), of_devices);
  for (const auto& [claim, choice] : allocated_) {
    if (claim->payer.empty())
      add_charge(ledger.store(), ledger.devices(), *choice.claim->spec, *choice.allocation, of_devices);
  }
  ledger.gpu_models().add_own(node.labels, of_devices);
  return of_devices;
}

Amounts PodClaims::dearest_charge() const {
  const auto& ledger = state_.ledger;
  auto most = table_->dearest;
  for (const auto& [name, amount] : state_.pod.demand->requests) {
    const auto* device_class =
        ledger.devices().served().contains(name) ? ledger.devices().served().find(name)->second : nullptr;
    if (!device_class || ledger.gpu_models().has_plugin_for(name)) most[name] = saturating_add(most.get(name), amount);
  }
  for (const auto& [claim, choice] : allocated_) {
    if (claim->payer.empty())
      add_charge(ledger.store(), ledger.devices(), *choice.claim->spec, *choice.allocation, most);
  }
  return most;
}

bool PodClaims::fits_within(const Limits& limits, NodeId row) const {
  auto uses = uses_on(row);
  auto allocator = allocator_for(row);
  allocator.accepts = [&](std::span<const Pick> picks) { return limits(whole_charge(charge_for(picks), row)); };
  return allocator.run(uses) == AllocationOutcome::allocated;
}

std::int64_t PodClaims::count_room(NodeId row, std::int64_t enough, const PoolUses& start) const {
  std::vector<DeviceAllocator::Claim> own;
  for (std::size_t i = 0; i < pending_.size(); ++i) {
    if (demand_.claims[needs_[i]].key.empty()) own.push_back(pending_[i]);
  }
  std::int64_t most = 0;
  for (int skipped = most_skipped_entries(state_.pod); skipped >= 0 && most < enough; --skipped) {
    auto uses = start;
    DeviceAllocator first{state_.ledger.devices(), state_.nodes(), row, pending_, skipped};
    if (first.run(uses) != AllocationOutcome::allocated) continue;
    // The claims that they share are allocated once.
    std::optional<DeviceAllocator> others;
    if (own.size() < pending_.size()) others.emplace(state_.ledger.devices(), state_.nodes(), row, own, skipped);
    auto& next = others ? *others : first;
    std::int64_t room = 1;
    while (room < enough && next.run(uses) == AllocationOutcome::allocated)
      room = next.picks().empty() ? enough : room + 1;
    most = std::max(most, room);
  }
  return most;
}

std::int64_t PodClaims::room_on(NodeId row, std::int64_t enough, bool is_all_free) const {
  if (demand_.hold || (!is_all_free && !reaches(row))) return 0;
  if (pending_.empty()) return enough;
  if (!is_all_free && has_own_view(row)) return count_room(row, enough, uses_on(row));
  auto& fit = fit_on(row);
  if (!is_all_free && fit.outcome != AllocationOutcome::allocated) return 0;
  auto& [room, counted_to] = fit.room.at(is_all_free ? 1 : 0);
  if (room == counted_to && counted_to < enough)
    std::tie(room, counted_to) = std::pair{count_room(row, enough, PoolUses{is_all_free}), enough};
  return std::min(room, enough);
}

PodClaims::Sizes PodClaims::sizes_on(NodeId row) const {
  auto allocator = allocator_for(row);
  PoolUses all_free{true};
  Sizes sizes;
  if (allocator.run(all_free) != AllocationOutcome::allocated) return {1, -max_amount / 2};
  for (const auto& [option, candidate] : allocator.picks())
    sizes.asked += option->request->admin_access ? 0 : candidate->entry().shape.cost_of(candidate->consumed);
  const auto uses = uses_on(row);
  std::set<std::pair<const DevicePool*, std::size_t>> counted;
  for (const auto& option : allocator.requests() | std::views::join) {
    for (const auto& each : option.candidates) {
      const auto& set = each.entry().set;
      if (counted.emplace(each.pool, set ? each.pool->devices().size() + *set : each.index).second)
        sizes.free += each.pool->free_share(uses.of(*each.pool), each.index);
    }
  }
  // What is free may be in pieces that are of no use.
  const auto room = room_on(row, state_.nodes().node(row)->allocatable.get(resource::pods), false);
  sizes.free = std::clamp(sizes.free, room * sizes.asked, std::max(room * sizes.asked, ((room + 1) * sizes.asked) - 1));
  return sizes;
}

std::int64_t PodClaims::held_by(const PodRecord& other) const {
  const auto& devices = state_.ledger.devices();
  const auto could_use = [&](const DevicePool& pool, const DevicePool::Entry& entry) {
    return std::ranges::any_of(pending_, [&](const DeviceAllocator::Claim& claim) {
      return std::ranges::any_of(claim.spec->requests | std::views::join, [&](const DeviceRequest& request) {
        const auto* matcher = devices.matcher(request.device_class, request.selectors);
        return entry.set || (matcher && matcher->in(pool).devices[&entry - pool.devices().data()]);
      });
    });
  };
  std::int64_t sum = 0;
  for (const auto* claim : state_.ledger.claims().of(*other.pod)) {
    if (!claim->held || claim->payer != other.pod->uid) continue;
    for (const auto& result : (*claim->held)->results) {
      const auto* pool = result.admin_access ? nullptr : devices.find_pool(result);
      const auto* entry = pool ? pool->find(result.device) : nullptr;
      if (entry && could_use(*pool, *entry)) sum += entry->shape.cost_of(entry->shape.consumption_of(result));
    }
  }
  return sum;
}

std::vector<ClaimChoice> PodClaims::choose(NodeId row, const Limits& limits) const {
  auto uses = uses_on(row);
  auto allocator = allocator_for(row);
  if (limits)
    allocator.accepts = [&](std::span<const Pick> picks) { return limits(whole_charge(charge_for(picks), row)); };
  if (allocator.run(uses) != AllocationOutcome::allocated) return limits ? choose(row, {}) : std::vector<ClaimChoice>{};

  std::vector<ClaimChoice> choices;
  choices.reserve(demand_.claims.size());
  for (const auto& each : allocated_) choices.push_back(each.choice);
  for (std::size_t i = 0; i < pending_.size(); ++i) {
    const auto own =
        std::ranges::equal_range(allocator.picks(), i, {}, [](const Pick& each) { return each.option->claim; });
    const std::span<const Pick> picks{own.begin(), own.end()};
    const auto* named = state_of(needs_[i]);
    if (!named && picks.empty()) continue;
    const auto claim = named ? *named->object : Shared{extended_claim_of(state_.ledger, state_.pod, picks)};
    choices.push_back({claim, allocation_of(state_.ledger, *claim, picks, row)});
  }
  return choices;
}

std::string PodClaims::selector_error_on(NodeId row) const {
  const auto allocator = allocator_for(row);
  for (const auto& option : allocator.requests() | std::views::join) {
    if (!option.error.empty()) return selector_fault(option.error, state_.pod.ns, name_of(needs_[option.claim]));
  }
  return {};
}

std::vector<RequestRoom> PodClaims::requests_on(NodeId row) const {
  const auto allocator = allocator_for(row);
  const auto uses = uses_on(row);
  std::vector<RequestRoom> rooms;
  for (const auto& option : allocator.requests() | std::views::join) {
    const auto& request = *option.request;
    auto& room = rooms.emplace_back(name_of(needs_[option.claim]), request.name,
                                    std::max<std::int64_t>(1, option.count), option.matching);
    std::string taken;
    for (const auto& each : option.candidates) {
      const auto& use = uses.of(*each.pool);
      const bool is_free = request.admin_access || each.pool->has_room(use, each.index, each.consumed);
      room.free += is_free ? 1 : 0;
      if (!is_free && taken.empty()) taken = why_taken(each, use);
    }
    if (room.free < room.wanted || option.is_hopeless) {
      room.obstacle = option.is_hopeless ? option.obstacle : taken;
      if (room.obstacle.empty()) room.obstacle = selector_fault(option.error, state_.pod.ns, room.claim);
    } else if (!option.constraints.empty()) {
      const auto& rules = pending_[option.claim].spec->constraints;
      const auto& rule =
          *std::ranges::find_if(rules, [&](const DeviceConstraint& each) { return request.is_among(each.requests); });
      room.obstacle = cat("its devices must ", rule.is_distinct ? "differ" : "agree", " in ", rule.attribute);
    }
  }
  return rooms;
}

int most_skipped_entries(const Pod& pod) {
  std::size_t most = 1;
  for (const auto& need : pod.demand->devices->claims) {
    for (const auto& entries : need.spec->requests) most = std::max(most, entries.size());
  }
  return static_cast<int>(most) - 1;
}

std::vector<Shared<ResourceClaim>> idle_claims_of(const Ledger& ledger, const Pod& pod, bool is_refused) {
  std::vector<Shared<ResourceClaim>> idle;
  for (const auto* state : has_claims(pod) ? ledger.claims().of(pod) : ClaimUsage::States{}) {
    if (!state->object || !(*state->object)->allocation || !state->payer.empty()) continue;
    const auto& claim = **state->object;
    const auto waits_with_it = [&](const ClaimConsumer& each) {
      const auto* other = ledger.find_pod(each.uid);
      return other && other->waiting() && Workload{*other} == Workload{*ledger.find_pod(pod.uid)};
    };
    // One that someone allocated beforehand is cleared only if it is in the way.
    const bool is_in_the_way = is_refused && claim.reserved_for.empty() && (*claim.allocation)->reach != DeviceReach{};
    if (is_in_the_way || (claim.is_reserved_for(pod.uid) && std::ranges::all_of(claim.reserved_for, waits_with_it)))
      idle.push_back(*state->object);
  }
  return idle;
}

}  // namespace troupe
