#include "core/ledger/device_charges.hpp"

namespace troupe {
namespace {

std::string count_key(const DeviceClass& device_class) { return cat("deviceclass/", device_class.name); }

void add_amount(const std::string& name, Int128 amount, Amounts& sum) {
  if (amount > 0) sum[name] = saturated(sum.get(name) + amount);
}

void add_capacity(const DeviceClass& device_class, const std::string& name, std::int64_t millis, Amounts& sum) {
  add_amount(cat(name, ".", count_key(device_class)), Quantity::from_millis(millis).units(), sum);
}

/// Each amount becomes the lower of the two.
void lower_to(const Amounts& other, std::optional<Amounts>& least) {
  Amounts lower;
  for (const auto& [name, amount] : least.value_or(other)) add_amount(name, std::min(amount, other.get(name)), lower);
  least = std::move(lower);
}

/// On the devices that cost least. `All` counts as one.
Amounts least_charge(const ObjectStore& store, const DeviceInventory& devices, const DeviceRequest& request) {
  const auto* matcher = request.admin_access ? nullptr : devices.matcher(request.device_class, request.selectors);
  if (!matcher) return {};
  const auto& device_class = *store.find<DeviceClass>(request.device_class);
  std::optional<Amounts> least;
  const auto offer = [&](const DeviceShape& shape, const Consumption& consumed) {
    Amounts charge;
    add_charge(device_class, shape, consumed, charge);
    lower_to(charge, least);
  };
  for (const auto& [shape, count] : matcher->shapes()) {
    if (const auto consumed = shape.consumption_of(request)) offer(shape, *consumed);
  }
  // An autoscaler may add the first such device.
  if (!least) offer({.cost = request.capacity.empty() && request.fraction.empty() ? whole_device : 1}, {});
  Amounts sum;
  add_amounts(least.value(), sum, request.takes_all ? 1 : request.count);
  return sum;
}

/// How many results a device could serve, since each counts as one.
std::int64_t most_shares_of(const DeviceShape& shape) {
  std::int64_t most = shape.is_shared ? whole_device : 1;
  for (const auto& [name, capacity] : *shape.capacity) {
    const auto least = capacity.valid_values.empty() ? capacity.min.value_or(0) : capacity.valid_values.front();
    if (least > 0) most = std::clamp<std::int64_t>(capacity.value / least, 1, most);
  }
  return most;
}

/// `is_first` unless an earlier partition has stood for its counter set.
void add_total(const DeviceClass& device_class, const DevicePool& pool, const DevicePool::Entry& entry, bool is_first,
               Amounts& sum) {
  add_amount(count_key(device_class), Int128{most_shares_of(entry.shape)} * whole_device, sum);
  if (is_first && !device_class.extended_resource.empty())
    add_amount(device_class.extended_resource, whole_device, sum);
  const auto set = entry.set ? pool.sets()[*entry.set] : DevicePool::CounterSet{};
  const auto counters = std::span{pool.counters()}.subspan(set.first, set.end - set.first);
  for (const auto& [name, capacity] : *entry.shape.capacity) {
    const auto counter = std::ranges::find(counters, name, &DevicePool::Counter::name);
    if (counter == counters.end() || is_first)
      add_capacity(device_class, name, counter == counters.end() ? capacity.value : counter->value, sum);
  }
}

void add_models(const GpuModels& models, const Constraints& constraints, Charges& charges) {
  for (const auto& [resource, values] : models.models()) {
    const auto allowed = models.allowed(resource, constraints);
    for (const auto& model : allowed) {
      const auto name = GpuModels::name_of(resource, model);
      add_amount(name, charges.wanted.get(resource), charges.wanted);
      // Without a selector it may go to a node that has no such label.
      const bool is_sure = allowed.size() == 1 &&
                           (values.size() > 1 || constraints.node_selector.contains(GpuModels::label_of(resource)));
      if (is_sure) add_amount(name, charges.least.get(resource), charges.least);
    }
  }
}

}  // namespace

void add_amounts(const Amounts& more, Amounts& sum, std::int64_t times) {
  for (const auto& [name, amount] : more) add_amount(name, Int128{amount} * times, sum);
}

void add_charge(const DeviceClass& device_class, const DeviceShape& shape, const Consumption& consumed, Amounts& sum) {
  add_amount(count_key(device_class), whole_device, sum);
  if (!device_class.extended_resource.empty()) add_amount(device_class.extended_resource, shape.cost_of(consumed), sum);
  std::size_t i = 0;
  for (const auto& [name, capacity] : *shape.capacity)
    add_capacity(device_class, name, consumed.empty() ? capacity.value : consumed[i++], sum);
}

void add_charge(const ObjectStore& store, const DeviceInventory& devices, const ClaimSpec& spec,
                const Allocation& allocation, Amounts& sum) {
  for (const auto& result : allocation.results) {
    const auto* request = result.admin_access ? nullptr : spec.find(result.request);
    if (!request) continue;
    // Neither the class nor the device need exist any more.
    const DeviceClass unknown{request->device_class};
    const auto* device_class = store.find<DeviceClass>(request->device_class);
    const auto* pool = devices.find_pool(result);
    const auto* entry = pool ? pool->find(result.device) : nullptr;
    const auto shape = entry ? entry->shape : DeviceShape{};
    add_charge(device_class ? *device_class : unknown, shape, shape.consumption_of(result), sum);
  }
}

Amounts plain_requests_on(const DeviceInventory& devices, const Demand& demand, const Node& node) {
  Amounts plain;
  for (const auto& [name, amount] : demand.requests) {
    if (!devices.served().contains(name) || node.allocatable.get(name) > 0) plain[name] = amount;
  }
  return plain;
}

Charges charges_before_placement(const ObjectStore& store, const DeviceInventory& devices, const GpuModels& models,
                                 const Pod& pod, std::span<const ClaimSpec* const> own, const ClaimSpec* extended) {
  Charges charges;
  for (const auto& [name, amount] : pod.demand->requests) {
    const bool may_be_plain = models.has_plugin_for(name) && pod.devices->fraction.empty();
    if (!extended || !devices.served().contains(name) || may_be_plain) charges.least[name] = amount;
  }
  for (const auto& entries : extended ? std::span{extended->requests} : std::span<const std::vector<DeviceRequest>>{}) {
    const auto& request = entries.front();
    if (!models.has_plugin_for(request.extended_resource) || !pod.devices->fraction.empty())
      add_amounts(least_charge(store, devices, request), charges.least);
  }
  charges.wanted = charges.least;
  for (const auto* spec : own) {
    for (const auto& entries : spec->requests) {
      std::optional<Amounts> least;
      for (const auto& entry : entries) {
        const auto charge = least_charge(store, devices, entry);
        if (!least) add_amounts(charge, charges.wanted);
        lower_to(charge, least);
      }
      add_amounts(least.value_or(Amounts{}), charges.least);
    }
  }
  add_models(models, *pod.constraints, charges);
  return charges;
}

Amounts device_totals(const ObjectStore& store, const DeviceInventory& devices,
                      std::span<const DevicePool* const> pools, const std::string& node) {
  Amounts sum;
  for (const auto* pool : pools) {
    if (!pool->fault().empty()) continue;
    // By extended resource, so that two classes for one do not count a device twice.
    std::map<std::string, std::set<std::size_t>> counted;
    for (const auto& object : store.by_name(Kind::device_class)) {
      auto device_class = *as<DeviceClass>(object);
      const auto& matches = devices.matcher(device_class.name, {})->in(*pool).devices;
      const auto resource = device_class.extended_resource;
      std::set<std::size_t> own;
      for (std::size_t i = 0; i < matches.size(); ++i) {
        const auto& entry = pool->devices()[i];
        if (!matches[i] || entry.device->reach.node != node || !entry.taints.empty()) continue;
        const auto whole = entry.set ? matches.size() + *entry.set : i;
        device_class.extended_resource = counted[resource].insert(whole).second ? resource : "";
        add_total(device_class, *pool, entry, own.insert(whole).second, sum);
      }
    }
  }
  return sum;
}

}  // namespace troupe
