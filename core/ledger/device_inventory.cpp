#include "core/ledger/device_inventory.hpp"

#include <ranges>

namespace troupe {
namespace {

auto order_of(const DevicePool* pool) { return std::tie(pool->name(), pool->driver()); }

void file_pool(std::vector<const DevicePool*>& pools, const DevicePool& pool, int change) {
  const auto at = std::ranges::lower_bound(pools, order_of(&pool), {}, order_of);
  change > 0 ? pools.insert(at, &pool) : pools.erase(at);
}

}  // namespace

template <class Visit>
void DeviceInventory::for_each_row(const DevicePool& pool, Visit visit) const {
  for (const auto& name : pool.nodes()) {
    if (const auto row = nodes_.find(name)) visit(*row);
  }
  if (pool.is_remote()) reach_of(pool).for_each(visit);
}

template <class Edit>
void DeviceInventory::rebuild(DevicePool& pool, Update& update, Edit edit) {
  index(pool, -1, update);
  edit();
  reach_.erase(&pool);
  pool.build(rules_);
  index(pool, +1, update);
  for (const auto& [result, claim] : pool.results()) update.claims.insert(*claim);
}

void DeviceInventory::index(const DevicePool& pool, int change, Update& update) {
  if (pool.slices.empty()) return;
  for (const auto& node : pool.nodes()) {
    update.nodes.insert(node);
    file_pool(by_node_[node], pool, change);
    if (by_node_[node].empty()) by_node_.erase(node);
  }
  if (pool.is_remote()) file_pool(remote_, pool, change);
  update.has_remote |= pool.is_remote();
  accelerator_pools_ += pool.has_accelerators() ? change : 0;
  for_each_row(pool, [&](NodeId row) { nodes_.touch(row); });
  for (auto& [device_class, matchers] : matchers_) {
    for (auto& [selectors, matcher] : matchers) change > 0 ? matcher.add(pool) : matcher.remove(pool);
  }
}

void DeviceInventory::finish(Update& update) {
  has_selector_errors_ = false;
  for (auto& [device_class, matchers] : matchers_) {
    for (auto& [selectors, matcher] : matchers) {
      update.has_new_costs |= matcher.take_new_shapes();
      has_selector_errors_ |= matcher.has_errors();
    }
  }
  if (matcher_count_ <= most_matchers_) return;
  // Those still in use are made again when the pods' costs are.
  most_matchers_ = 2 * std::exchange(matcher_count_, 0);
  matchers_.clear();
  update.has_new_costs = true;
}

DeviceInventory::Update DeviceInventory::replace(const ResourceSlice* before, const Shared<ResourceSlice>* after) {
  Update update;
  auto* former = before ? &pool_named(before->driver, before->pool) : nullptr;
  auto* pool = after ? &pool_named((*after)->driver, (*after)->pool) : nullptr;
  if (former && former != pool) {
    rebuild(*former, update, [&] { former->slices.erase(before->name); });
    drop_if_unused(*former);
  }
  if (pool) rebuild(*pool, update, [&] { pool->slices[(*after)->name] = *after; });
  finish(update);
  return update;
}

DeviceInventory::Update DeviceInventory::read_taint_rules() {
  rule_objects_.clear();
  rules_.clear();
  for_each_kind(versions_of(Kind::taint_rule), [&](Kind kind) {
    for (auto& rule : store_.by_name(kind))
      rules_.push_back(as<DeviceTaintRule>(rule_objects_.emplace_back(std::move(rule))));
  });
  Update update;
  for (auto& [key, pool] : pools_) rebuild(pool, update, [] {});
  finish(update);
  return update;
}

void DeviceInventory::read_classes() {
  matchers_.clear();
  matcher_count_ = 0;
  has_selector_errors_ = false;
  served_.clear();
  store_.for_each<DeviceClass>([&](const DeviceClass& each) {
    served_[cat(resource::of_device_class, each.name)] = &each;
    if (each.extended_resource.empty()) return;
    auto*& best = served_[each.extended_resource];
    if (!best || std::tie(each.created, best->name) > std::tie(best->created, each.name)) best = &each;
  });
  const auto names = std::views::keys(served_);
  nodes_.set_served({names.begin(), names.end()});
}

DevicePool& DeviceInventory::pool_named(const std::string& driver, const std::string& name) {
  return pools_.try_emplace({driver, name}, driver, name).first->second;
}

void DeviceInventory::drop_if_unused(const DevicePool& pool) {
  if (!pool.is_unused()) return;
  reach_.erase(&pool);
  pools_.erase(std::pair{pool.driver(), pool.name()});
}

void DeviceInventory::count(const Allocation& allocation, const std::string& claim, int change, Changes& changes) {
  const DevicePool* last = nullptr;
  for (const auto& result : allocation.results) {
    if (result.admin_access) continue;
    auto& pool = pool_named(result.driver, result.pool);
    pool.count(result, claim, change);
    if (std::exchange(last, &pool) != &pool) {
      for_each_row(pool, [&](NodeId row) {
        nodes_.touch(row);
        changes.note(change > 0 ? change::pod_placed : change::pod_left, row);
      });
    }
    drop_if_unused(pool);
  }
}

const SparseNodeSet& DeviceInventory::reach_of(const DevicePool& pool) const {
  if (std::exchange(layout_, nodes_.layout()) != nodes_.layout()) reach_.clear();
  const auto [entry, is_new] = reach_.try_emplace(&pool);
  auto& rows = entry->second;
  const DeviceReach* last = nullptr;
  for (const auto& each : is_new ? std::span{pool.devices()} : std::span<const DevicePool::Entry>{}) {
    const auto& reach = each.device->reach;
    if (!reach.node.empty() || (last && *last == reach)) continue;
    last = &reach;
    nodes_.all().for_each([&](NodeId row) {
      if (reach.includes(nodes_.name(row), nodes_.node(row)->labels)) rows.insert(row);
    });
  }
  return rows;
}

DeviceInventory::Pools DeviceInventory::pools_named_by(const std::string& node) const {
  const auto own = by_node_.find(node);
  return own == by_node_.end() ? Pools{} : Pools{own->second.begin(), own->second.end()};
}

DeviceInventory::Pools DeviceInventory::pools_on(NodeId row) const {
  auto pools = pools_named_by(nodes_.name(row));
  for (const auto* pool : remote_) {
    if (reach_of(*pool).contains(row) && !pool->nodes().contains(nodes_.name(row)))
      pools.insert(std::ranges::lower_bound(pools, order_of(pool), {}, order_of), pool);
  }
  return pools;
}

const DevicePool* DeviceInventory::find_pool(const DeviceResult& result) const {
  const auto found = pools_.find(std::pair{result.driver, result.pool});
  return found == pools_.end() ? nullptr : &found->second;
}

const Accelerators& DeviceInventory::accelerators_on(NodeId row) const {
  if (row >= accelerators_.size()) accelerators_.resize(nodes_.capacity());
  auto& [version, sum] = accelerators_[row];
  if (std::exchange(version, nodes_.version(row)) == nodes_.version(row)) return sum;
  sum = {};
  for (const auto* pool : pools_named_by(nodes_.name(row))) pool->add_accelerators(pool->use(), nodes_.name(row), sum);
  return sum;
}

const DeviceMatcher* DeviceInventory::matcher(const std::string& device_class,
                                              const std::vector<std::string>& selectors) const {
  const auto* object = store_.find<DeviceClass>(device_class);
  if (!object) return nullptr;
  const auto [entry, is_new] = matchers_[device_class].try_emplace(selectors, *object, selectors);
  auto& matcher = entry->second;
  if (!is_new) return &matcher;
  ++matcher_count_;
  for (const auto& [key, pool] : pools_) {
    if (!pool.slices.empty()) matcher.add(pool);
  }
  matcher.take_new_shapes();
  has_selector_errors_ |= matcher.has_errors();
  return &matcher;
}

}  // namespace troupe
