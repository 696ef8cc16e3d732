#include "core/cel/device_value.hpp"

#include "core/cel/functions.hpp"
#include "core/model/overloaded.hpp"

namespace troupe::cel {
namespace {

Value value_of(Quantity capacity) { return Value::quantity(Amount{capacity}); }

Value value_of(const DeviceAttribute& attribute) {
  return std::visit(Overloaded{[](std::int64_t number) { return Value::integer(number); },
                               [](bool flag) { return Value::boolean(flag); },
                               [](const std::string& text) { return Value::borrowed_string(text); },
                               [](const SemanticVersion& version) { return version_value(version.text, false); }},
                    attribute);
}

/// A map of domains to maps of names, in which an unknown domain is empty.
template <class Item>
Value by_domain(const FlatMap<Item>& items) {
  const auto domain_of = [](std::string_view name) { return name.substr(0, name.find('/')); };
  std::vector<Map::Entry> domains;
  // The names are sorted, so those of one domain are neighbours.
  for (auto item = items.begin(); item != items.end();) {
    const auto domain = domain_of(item->first);
    std::vector<Map::Entry> names;
    for (; item != items.end() && domain_of(item->first) == domain; ++item) {
      const std::string_view name = item->first;
      names.emplace_back(Value::borrowed_string(name.substr(name.find('/') + 1)), value_of(item->second));
    }
    domains.emplace_back(Value::borrowed_string(domain), Value::map(Map{std::move(names)}));
  }
  return Value::map(Map{std::move(domains), Value::map({})});
}

}  // namespace

Value device_value(const DeviceDescription& device) {
  return Value::map(
      Map{{{Value::borrowed_string("allowMultipleAllocations"), Value::boolean(device.allow_multiple_allocations)},
           {Value::borrowed_string("attributes"), by_domain(device.attributes)},
           {Value::borrowed_string("capacity"), by_domain(device.capacity)},
           {Value::borrowed_string("driver"), Value::borrowed_string(device.driver)}}});
}

}  // namespace troupe::cel
