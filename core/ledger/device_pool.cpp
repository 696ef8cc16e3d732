#include "core/ledger/device_pool.hpp"

#include <numeric>
#include <ranges>

namespace troupe {
namespace {

constexpr std::int64_t millis = 1000;

bool is_memory(std::string_view name) { return name == "memory" || name.ends_with("/memory"); }

/// The entry of a map whose names may or may not have the driver's domain.
template <class Value>
const Value* find_qualified(const FlatMap<Value>& map, const std::string& driver, const std::string& name) {
  if (const auto* found = map.find(name); found || map.empty()) return found;
  const auto is_own = name.starts_with(driver) && name.size() > driver.size() && name[driver.size()] == '/';
  return map.find(is_own ? name.substr(driver.size() + 1) : qualified(driver, name));
}

std::optional<std::int64_t> raised_to_valid(const DeviceCapacity& capacity, std::int64_t amount) {
  if (!capacity.valid_values.empty()) {
    const auto next = std::ranges::lower_bound(capacity.valid_values, amount);
    return next == capacity.valid_values.end() ? std::nullopt : std::optional{*next};
  }
  const auto least = capacity.min.value_or(0);
  Int128 valid = std::max(amount, least);
  if (capacity.step > 0) valid = least + ((valid - least + capacity.step - 1) / capacity.step * capacity.step);
  return valid > capacity.max.value_or(max_amount) ? std::nullopt : std::optional{saturated(valid)};
}

/// At least the least.
std::int64_t lowered_to_valid(const DeviceCapacity& capacity, std::int64_t amount) {
  if (const auto& values = capacity.valid_values; !values.empty())
    return *std::prev(std::upper_bound(std::next(values.begin()), values.end(), amount));
  // Nobody wants a part of a byte.
  const bool is_countable = capacity.value % millis == 0 && amount >= millis;
  const auto step = capacity.step > 0 ? capacity.step : 1 + (is_countable ? millis - 1 : 0);
  const auto least = capacity.min.value_or(capacity.step > 0 ? 0 : step);
  amount = std::max(std::min(amount, capacity.max.value_or(amount)), least);
  return least + ((amount - least) / step * step);
}

std::optional<std::int64_t> fraction_of(const FlatMap<DeviceCapacity>& all, const FlatMap<DeviceCapacity>::Entry& one,
                                        const GpuFraction& fraction) {
  const auto& capacity = one.second;
  if (fraction.part > 0)
    return lowered_to_valid(capacity, saturated(Int128{capacity.value} * fraction.part / GpuFraction::whole));
  const auto asked = saturated(Int128{fraction.memory_bytes} * millis);
  if (is_memory(one.first)) return raised_to_valid(capacity, asked);
  const auto memory = std::ranges::find_if(all, is_memory, &FlatMap<DeviceCapacity>::Entry::first);
  if (memory == all.end() || memory->second.value == 0) return std::nullopt;
  return lowered_to_valid(capacity, saturated(Int128{capacity.value} * asked / memory->second.value));
}

std::int64_t share_left(std::int64_t value, Int128 used) {
  return value == 0 ? whole_device : saturated((value - used) * whole_device / value);
}

std::int64_t share_rounded_up(Int128 amount, std::int64_t value, std::int64_t of) {
  return value == 0 ? 0 : std::min(of, saturated(((amount * of) + value - 1) / value));
}

template <class T>
void raise_each(std::vector<T>& own, const std::vector<T>& other) {
  std::ranges::transform(own, other, own.begin(), [](T a, T b) { return std::max(a, b); });
}

}  // namespace

void PoolUse::raise_to(const PoolUse& other) {
  raise_each(holders, other.holders);
  raise_each(sharers, other.sharers);
  raise_each(consumed, other.consumed);
  raise_each(drawn, other.drawn);
}

std::optional<Consumption> DeviceShape::consumption_of(const DeviceRequest& request) const {
  for (const auto& [name, amount] : request.capacity) {
    if (const auto* own = find_qualified(*capacity, driver, name); !own || own->value < amount) return std::nullopt;
  }
  if (!request.fraction.empty() && (!is_shared || capacity->empty())) return std::nullopt;
  Consumption consumed;
  if (!is_shared) return consumed;
  for (const auto& each : *capacity) {
    const auto& own = each.second;
    const auto* asked = find_qualified(request.capacity, driver, each.first);
    auto amount = asked ? raised_to_valid(own, *asked) : own.fallback.value_or(own.value);
    if (!request.fraction.empty()) amount = fraction_of(*capacity, each, request.fraction);
    if (!amount || *amount > own.value) return std::nullopt;
    consumed.push_back(*amount);
  }
  return consumed;
}

Consumption DeviceShape::consumption_of(const DeviceResult& result) const {
  Consumption consumed;
  if (result.share_id.empty()) return consumed;
  for (const auto& [name, own] : *capacity) {
    const auto* amount = find_qualified(result.consumed, driver, name);
    consumed.push_back(amount ? *amount : 0);
  }
  return consumed;
}

std::int64_t DeviceShape::cost_of(const Consumption& consumed) const {
  std::int64_t most = consumed.empty() ? cost : 0;
  for (std::size_t i = 0; i < consumed.size(); ++i)
    most = std::max(
        most, share_rounded_up(consumed[i], capacity->begin()[static_cast<std::ptrdiff_t>(i)].second.value, cost));
  return most;
}

void DevicePool::build(std::span<const DeviceTaintRule* const> rules) {
  DevicePool built{driver_, name_};
  built.slices = std::move(slices);
  built.results_ = std::move(results_);
  *this = std::move(built);

  std::vector<const ResourceSlice*> newest;
  for (const auto& [name, slice] : slices) {
    if (!newest.empty() && slice->generation > newest.front()->generation) newest.clear();
    if (newest.empty() || slice->generation == newest.front()->generation) newest.push_back(slice.get());
  }
  for (const auto* slice : newest) {
    if (slice->slice_count != std::ssize(newest))
      fault_ = cat("it has ", newest.size(), " of its ", counted(slice->slice_count, "slice"));
    if (!slice->node.empty()) nodes_.insert(slice->node);
    add_sets(*slice);
  }
  for (const auto* slice : newest) {
    for (const auto& device : slice->devices) add_device(*slice, device, rules);
  }
  has_accelerators_ =
      fault_.empty() && std::ranges::any_of(devices_, [&](const Entry& each) { return is_accelerator(each); });
  no_use_.holders.resize(devices_.size());
  no_use_.sharers.resize(devices_.size());
  no_use_.drawn.resize(counters_.size());
  use_ = no_use_;
  for (const auto& [result, claim] : results_) take(use_, *result, +1);
}

void DevicePool::add_sets(const ResourceSlice& slice) {
  for (const auto& [name, counters] : slice.counter_sets) {
    sets_by_name_[{slice.name, name}] = sets_.size();
    // Before 1.35 a set belongs to the devices of its own slice, so there its name may come again.
    if (!sets_by_name_.try_emplace({"", name}, sets_.size()).second && slice.devices.empty())
      fault_ = cat("it has two counter sets named ", name);
    auto& set = sets_.emplace_back(name, counters_.size(), counters_.size() + counters.size());
    for (const auto& [counter, value] : counters) {
      if (is_memory(counter)) set.memory = counters_.size();
      counters_.push_back({counter, value});
    }
  }
}

void DevicePool::add_device(const ResourceSlice& slice, const Device& device,
                            std::span<const DeviceTaintRule* const> rules) {
  if (!by_name_.try_emplace(device.name, devices_.size()).second)
    fault_ = cat("it has two devices named ", device.name);
  auto& entry = devices_.emplace_back(&device, DeviceShape{driver_, device.capacity, device.is_shared()},
                                      no_use_.consumed.size());
  no_use_.consumed.resize(entry.first_capacity + device.capacity->size());
  device.reach.node.empty() ? void(is_remote_ = true) : void(nodes_.insert(device.reach.node));
  add_draws(slice, entry);
  entry.taints = device.taints;
  const auto allows = [](const std::string& wanted, const std::string& own) { return wanted.empty() || wanted == own; };
  for (const auto* rule : rules) {
    if (rule->taint && allows(rule->driver, driver_) && allows(rule->pool, name_) && allows(rule->device, device.name))
      entry.taints.push_back(*rule->taint);
  }
}

void DevicePool::add_draws(const ResourceSlice& slice, Entry& entry) {
  for (const auto& [name, amounts] : entry.device->counters) {
    auto found = sets_by_name_.find({slice.name, name});
    if (found == sets_by_name_.end()) found = sets_by_name_.find({"", name});
    const auto set = found == sets_by_name_.end() ? CounterSet{} : sets_[found->second];
    if (found != sets_by_name_.end() && !entry.set) entry.set = found->second;
    const auto own = std::span{counters_}.subspan(set.first, set.end - set.first);
    for (const auto& [counter, amount] : amounts) {
      const auto at = set.first + (std::ranges::find(own, counter, &Counter::name) - own.begin());
      if (at == set.end) {
        fault_ = cat("device ", entry.device->name, " consumes the missing counter ", name, "/", counter);
        continue;
      }
      entry.draws.emplace_back(at, amount);
      if (at == set.memory && entry.set == found->second)
        entry.shape.cost = share_rounded_up(amount, counters_[at].value, whole_device);
    }
  }
}

void DevicePool::count(const DeviceResult& result, const std::string& claim, int change) {
  change > 0 ? void(results_[&result] = &claim) : void(results_.erase(&result));
  take(use_, result, change);
}

const DevicePool::Entry* DevicePool::find(const std::string& device) const {
  const auto found = by_name_.find(device);
  return found == by_name_.end() ? nullptr : &devices_[found->second];
}

void DevicePool::take(PoolUse& use, const DeviceResult& result, int change) const {
  if (const auto* entry = result.admin_access ? nullptr : find(result.device))
    take(use, entry - devices_.data(), !result.share_id.empty(), entry->shape.consumption_of(result), change);
}

void DevicePool::take(PoolUse& use, std::size_t device, bool is_share, const Consumption& consumed, int change) const {
  const auto& entry = devices_[device];
  const bool was_held = use.is_held(device);
  (is_share ? use.sharers : use.holders)[device] += change;
  for (std::size_t i = 0; i < consumed.size(); ++i)
    use.consumed[entry.first_capacity + i] += Int128{change} * consumed[i];
  if (was_held == use.is_held(device)) return;
  for (const auto& [counter, amount] : entry.draws) use.drawn[counter] += Int128{change} * amount;
}

bool DevicePool::has_room(const PoolUse& use, std::size_t device, const Consumption& consumed) const {
  const auto& entry = devices_[device];
  if (use.holders[device] > 0 || (use.sharers[device] > 0 && !entry.shape.is_shared)) return false;
  auto capacity = entry.shape.capacity->begin();
  for (std::size_t i = 0; i < consumed.size(); ++i, ++capacity) {
    if (use.consumed[entry.first_capacity + i] + consumed[i] > capacity->second.value) return false;
  }
  return !short_counter(use, device);
}

std::optional<std::size_t> DevicePool::short_counter(const PoolUse& use, std::size_t device) const {
  if (use.is_held(device)) return std::nullopt;
  for (const auto& [counter, amount] : devices_[device].draws) {
    if (use.drawn[counter] + amount > counters_[counter].value) return counter;
  }
  return std::nullopt;
}

std::int64_t DevicePool::free_share(const PoolUse& use, std::size_t device) const {
  const auto& entry = devices_[device];
  auto free = whole_device;
  if (entry.set) {
    const auto& set = sets_[*entry.set];
    for (auto i = set.memory.value_or(set.first); i < (set.memory ? *set.memory + 1 : set.end); ++i)
      free = std::min(free, share_left(counters_[i].value, use.drawn[i]));
    return free;
  }
  if (!use.is_held(device)) return free;
  if (use.holders[device] > 0 || !entry.shape.is_shared) return 0;
  auto at = entry.first_capacity;
  for (const auto& [name, capacity] : *entry.shape.capacity)
    free = std::min(free, share_left(capacity.value, use.consumed[at++]));
  return free;
}

bool DevicePool::is_accelerator(const Entry& entry) const {
  if (entry.device->reach.node.empty()) return false;
  return entry.set ? sets_[*entry.set].memory.has_value()
                   : std::ranges::any_of(*entry.shape.capacity, is_memory, &FlatMap<DeviceCapacity>::Entry::first);
}

void DevicePool::add_accelerators(const PoolUse& use, const std::string& node, Accelerators& sum) const {
  for_each_accelerator(node, [&](std::size_t device) { sum.add(free_share(use, device)); });
}

}  // namespace troupe
