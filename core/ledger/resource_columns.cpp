#include "core/ledger/resource_columns.hpp"

namespace troupe {
namespace {

template <class AmountOf>
void take_off(std::int64_t& sum, const Demand& demand, std::span<const Pod* const> others, AmountOf amount_of) {
  if (sum != max_amount) {
    sum -= std::invoke(amount_of, demand);
    return;
  }
  sum = 0;
  for (const auto* pod : others) sum = saturating_add(sum, std::invoke(amount_of, *pod->demand));
}

}  // namespace

void Column::find_range(std::size_t block) const {
  BlockRange range{versions[block], max_amount, -max_amount, max_amount};
  for (auto row = block * block_size; row < (block + 1) * block_size; ++row) {
    range.least_free = std::min(range.least_free, allocatable[row] - used[row]);
    range.most_free = std::max(range.most_free, allocatable[row] - used[row]);
    range.least_allocatable = std::min(range.least_allocatable, allocatable[row]);
  }
  ranges[block] = range;
}

void ResourceColumns::add_block() {
  versions_.push_back(1);
  const auto rows = versions_.size() * block_size;
  for (auto* values : {&padded_cpu_, &padded_memory_, &pod_counts_, &zeros_}) values->resize(rows);
  nothing_held_.resize(rows);
  ranges_of_zeros_.resize(versions_.size());
  for (auto& [name, values] : by_name_) {
    values.allocatable.resize(rows);
    values.used.resize(rows);
    values.held.resize(rows);
    if (values.is_served) values.limits.resize(rows, max_amount);
    values.ranges.resize(versions_.size());
  }
}

void ResourceColumns::add_node(NodeId row, const Node& node) {
  for (const auto& [name, amount] : node.allocatable) {
    auto& values = acquire(name);
    values.allocatable[row] = amount;
    if (values.is_served && amount > 0) values.limits[row] = amount;
  }
  ++versions_[row / block_size];
}

void ResourceColumns::remove_node(NodeId row, const Node& node) {
  for (const auto& [name, amount] : node.allocatable) {
    const auto values = by_name_.find(name);
    values->second.allocatable[row] = 0;
    if (values->second.is_served) values->second.limits[row] = max_amount;
    release(values);
  }
  ++versions_[row / block_size];
}

void ResourceColumns::add_pod(NodeId row, const Demand& demand) {
  for (const auto& [name, amount] : demand.requests) {
    auto& used = acquire(name).used[row];
    used = saturating_add(used, amount);
  }
  padded_cpu_[row] = saturating_add(padded_cpu_[row], demand.padded_cpu);
  padded_memory_[row] = saturating_add(padded_memory_[row], demand.padded_memory);
  ++pod_counts_[row];
  ++versions_[row / block_size];
}

void ResourceColumns::remove_pod(NodeId row, const Demand& demand, std::span<const Pod* const> others) {
  for (const auto& request : demand.requests) {
    const auto values = by_name_.find(request.first);
    take_off(values->second.used[row], demand, others,
             [&](const Demand& each) { return each.requests.get(request.first); });
    release(values);
  }
  take_off(padded_cpu_[row], demand, others, &Demand::padded_cpu);
  take_off(padded_memory_[row], demand, others, &Demand::padded_memory);
  --pod_counts_[row];
  ++versions_[row / block_size];
}

void ResourceColumns::count_held(NodeId row, const Demand& demand, Int128 Held::* part, int change) {
  const auto count = [&](std::string_view name, Int128 amount) {
    (change > 0 ? acquire(name) : by_name_.find(name)->second).held[row].*part += change * amount;
    if (change < 0) release(by_name_.find(name));
  };
  count(resource::pods, 1);
  for (const auto& [name, amount] : demand.requests) count(name, amount);
}

void ResourceColumns::set_served(const std::vector<std::string>& names) {
  for (auto each = by_name_.begin(); each != by_name_.end();) {
    const auto values = each++;
    values->second.limits.clear();
    if (std::exchange(values->second.is_served, false)) release(values);
  }
  for (const auto& name : names) {
    auto& values = acquire(name);
    values.is_served = true;
    for (const auto amount : values.allocatable) values.limits.push_back(amount > 0 ? amount : max_amount);
  }
}

Column ResourceColumns::column(std::string_view name) const {
  const auto values = by_name_.find(name);
  auto column = column_of(name, values == by_name_.end() ? nullptr : &values->second);
  column.ranges = nullptr;
  return column;
}

Column ResourceColumns::fit_column(std::string_view name) const {
  const auto values = by_name_.find(name);
  if (values == by_name_.end()) return column_of(name, nullptr);
  auto column = column_of(name, &values->second);
  if (values->second.is_served) column.allocatable = values->second.limits.data();
  return column;
}

Column ResourceColumns::column_of(std::string_view name, const Values* own) const {
  Column column{zeros_.data(), zeros_.data(), nothing_held_.data(), ranges_of_zeros_.data(), versions_.data()};
  if (own) column = {own->allocatable.data(), own->used.data(), own->held.data(), own->ranges.data(), versions_.data()};
  if (name == resource::pods) column.used = pod_counts_.data();
  return column;
}

Column ResourceColumns::padded_column(std::string_view name) const {
  auto padded = column(name);
  if (name == resource::cpu) padded.used = padded_cpu_.data();
  if (name == resource::memory) padded.used = padded_memory_.data();
  return padded;
}

ResourceColumns::Values& ResourceColumns::acquire(std::string_view name) {
  auto values = by_name_.find(name);
  if (values == by_name_.end())
    values =
        by_name_.emplace(name, Values{zeros_, zeros_, nothing_held_, std::vector<BlockRange>(versions_.size())}).first;
  ++values->second.users;
  return values->second;
}

void ResourceColumns::release(ByName::iterator values) {
  if (--values->second.users == 0) by_name_.erase(values);
}

}  // namespace troupe
