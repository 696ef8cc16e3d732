// DeviceClasses, ResourceSlices and DeviceTaintRules.

#include "adapters/codec/decode_devices.hpp"

#include <absl/container/flat_hash_set.h>

#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/decoder.hpp"
#include "core/cel/version.hpp"
#include "core/model/names.hpp"

namespace troupe {
namespace {

Quantity required_quantity(const Field& field) {
  if (!field) field.fail("is required");
  return field.quantity();
}

std::optional<std::int64_t> optional_millis(const Field& field) {
  return field ? std::optional{field.quantity().millis()} : std::nullopt;
}

SemanticVersion decode_version(const Field& field) {
  SemanticVersion version{field.text()};
  if (!cel::Version::parse(version.text))
    field.fail(cat(in_quotes(version.text), " is not a semantic version such as 8.0.0"));
  return version;
}

/// Nothing for a list.
std::optional<DeviceAttribute> decode_attribute(const Field& attribute) {
  int values = 0;
  attribute.for_each_member([&](std::string_view, const Field& value) { values += value ? 1 : 0; });
  if (values != 1) attribute.fail("needs exactly one of int, bool, string and version");
  if (const auto value = attribute["string"]) return value.text();
  if (const auto value = attribute["int"]) return value.integer(0, std::numeric_limits<std::int64_t>::min());
  if (const auto value = attribute["bool"]) return value.flag();
  if (const auto value = attribute["version"]) return decode_version(value);
  attribute.for_each_member([](std::string_view, const Field& value) {
    if (value && !value.is_list()) value.fail("unknown type; write int, bool, string or version");
  });
  return std::nullopt;
}

DeviceCapacity decode_capacity(const Field& field, bool is_shared) {
  const auto policy = field["requestPolicy"];
  const auto range = policy["validRange"];
  DeviceCapacity capacity{
      .value = required_quantity(field["value"]).millis(),
      .fallback = optional_millis(policy["default"]),
      .valid_values = policy["validValues"].collect([](const Field& each) { return each.quantity().millis(); }),
      .min = optional_millis(range["min"]),
      .max = optional_millis(range["max"]),
      .step = range["step"].quantity().millis()};
  std::ranges::sort(capacity.valid_values);
  if (policy && !is_shared) policy.fail("needs allowMultipleAllocations: true on the device");
  if (range && !capacity.valid_values.empty()) range.fail("cannot be given with validValues");
  if (range && !capacity.min) range["min"].fail("is required");
  return capacity;
}

FlatMap<std::int64_t> decode_counters(const Field& map) {
  FlatMap<std::int64_t> counters;
  map.for_each_member(
      [&](std::string_view name, const Field& each) { counters[name] = required_quantity(each["value"]).millis(); });
  return counters;
}

std::optional<Taint> decode_device_taint(const Field& taint) {
  auto key = taint["key"].required_text();
  taint["effect"].required_text();
  const auto effect = decode_device_effect(taint["effect"]);
  return effect ? std::optional{Taint{std::move(key), taint["value"].text(), *effect}} : std::nullopt;
}

int count_reaches(const Field& owner) {
  return (owner["nodeName"].view().empty() ? 0 : 1) + (owner["nodeSelector"] ? 1 : 0) +
         (owner["allNodes"].flag() ? 1 : 0);
}

/// Of a slice's spec, or of a device.
DeviceReach decode_reach(const Field& owner) {
  DeviceReach reach{owner["nodeName"].text(), decode_node_selector(owner["nodeSelector"])};
  if (reach.terms && reach.terms->size() > 1) owner["nodeSelector"]["nodeSelectorTerms"].fail("must have one term");
  return reach;
}

/// `reach` is the slice's, or absent if each device has its own.
Device decode_device(const Field& field, const std::string& driver, const std::optional<DeviceReach>& reach) {
  if (count_reaches(field) != (reach ? 0 : 1))
    field.fail(reach ? "cannot choose its own nodes unless the slice has perDeviceNodeSelection: true"
                     : "needs exactly one of nodeName, nodeSelector and allNodes");
  Device device{.name = field["name"].required_text(),
                .counters = field["consumesCounters"].collect([](const Field& use) {
                  return CounterUse{use["counterSet"].required_text(), decode_counters(use["counters"])};
                }),
                .reach = reach ? *reach : decode_reach(field),
                .binds_to_node = field["bindsToNode"].flag(),
                .binding_conditions = field["bindingConditions"].texts(),
                .failure_conditions = field["bindingFailureConditions"].texts()};
  DeviceDescription description{driver, field["allowMultipleAllocations"].flag()};
  field["attributes"].for_each_member([&](std::string_view name, const Field& each) {
    if (auto value = decode_attribute(each)) {
      description.attributes[qualified(driver, name)] = std::move(*value);
    } else {
      device.list_attributes.emplace_back(name.substr(name.find('/') + 1));
    }
  });
  FlatMap<DeviceCapacity> capacity;
  field["capacity"].for_each_member([&](std::string_view name, const Field& each) {
    capacity[name] = decode_capacity(each, description.allow_multiple_allocations);
    description.capacity[qualified(driver, name)] = each["value"].quantity();
  });
  field["taints"].for_each([&](const Field& each) {
    if (auto taint = decode_device_taint(each)) device.taints.push_back(std::move(*taint));
  });
  field.for_each_member([&](std::string_view key, const Field& value) {
    if (key.starts_with("nodeAllocatable") && value) device.unsupported = key;
  });
  device.description = std::move(description);
  device.capacity = std::move(capacity);
  return device;
}

/// Without its devices and counters.
ResourceSlice decode_place_in_pool(const Field& spec) {
  const auto pool = spec["pool"];
  return {.driver = spec["driver"].required_text(),
          .pool = pool["name"].required_text(),
          .generation = pool["generation"].integer(0, 0),
          .slice_count = pool["resourceSliceCount"].integer(0, 1),
          .node = spec["nodeName"].text()};
}

}  // namespace

std::vector<std::string> decode_device_selectors(const Field& selectors, std::string& unsupported) {
  std::vector<std::string> expressions;
  selectors.for_each([&](const Field& selector) {
    if (const auto cel = selector["cel"]) {
      expressions.push_back(cel["expression"].required_text());
    } else {
      unsupported = "troupe supports only selectors with `cel`";
    }
  });
  return expressions;
}

std::optional<TaintEffect> decode_device_effect(const Field& effect) {
  if (effect.view() == "NoSchedule") return TaintEffect::no_schedule;
  if (effect.view() == "NoExecute") return TaintEffect::no_execute;
  // Effects that Kubernetes adds later are to be ignored, but not typos.
  for (const auto* meant : {"NoSchedule", "NoExecute"}) {
    if (is_near_miss(effect.view(), meant)) effect.fail(cat("unknown effect; did you mean \"", meant, "\"?"));
  }
  return std::nullopt;
}

FlatMap<std::int64_t> decode_device_amounts(const Field& map) {
  FlatMap<std::int64_t> amounts;
  map.for_each_member([&](std::string_view name, const Field& each) { amounts[name] = each.quantity().millis(); });
  return amounts;
}

void require_unique_names(const Field& list) {
  absl::flat_hash_set<std::string> names;
  list.for_each([&](const Field& item) {
    const auto name = item["name"];
    if (!names.insert(name.required_text()).second) name.fail(cat(in_quotes(name.view()), " is given twice"));
  });
}

DeviceClass decode_device_class(const Field& object) {
  const auto spec = object["spec"];
  DeviceClass decoded{.created = object["metadata"]["creationTimestamp"].time().value_or(WallTime{}),
                      .extended_resource = spec["extendedResourceName"].text()};
  if (!decoded.extended_resource.empty() &&
      !(is_extended_resource(decoded.extended_resource) && is_qualified_name(decoded.extended_resource)))
    spec["extendedResourceName"].fail("must be the name of an extended resource, such as nvidia.com/gpu");
  decoded.selectors = decode_device_selectors(spec["selectors"], decoded.unsupported);
  spec["config"].for_each([&](const Field& entry) {
    if (entry["opaque"].is_map()) {
      decoded.config.push_back(entry["opaque"].json());
    } else {
      decoded.unsupported = "troupe supports only config with `opaque`";
    }
  });
  return decoded;
}

DeviceClass salvage_device_class(const FieldError& error) {
  return {.unsupported = cat("troupe cannot read ", error.what())};
}

ResourceSlice decode_resource_slice(const Field& object) {
  const auto spec = object["spec"];
  auto slice = decode_place_in_pool(spec);
  const bool is_per_device = spec["perDeviceNodeSelection"].flag();
  if (count_reaches(spec) != (is_per_device ? 0 : 1))
    spec.fail("needs exactly one of nodeName, nodeSelector, allNodes and perDeviceNodeSelection");
  const auto reach = is_per_device ? std::nullopt : std::optional{decode_reach(spec)};
  require_unique_names(spec["sharedCounters"]);
  spec["sharedCounters"].for_each(
      [&](const Field& set) { slice.counter_sets[set["name"].view()] = decode_counters(set["counters"]); });
  require_unique_names(spec["devices"]);
  slice.devices = spec["devices"].collect([&](const Field& each) { return decode_device(each, slice.driver, reach); });
  return slice;
}

ResourceSlice salvage_resource_slice(const Field& object) {
  try {
    // It still outdates the older slices of its pool, and completes the others.
    return decode_place_in_pool(object["spec"]);
  } catch (const FieldError&) {
    return {};
  }
}

DeviceTaintRule decode_taint_rule(const Field& object) {
  const auto selector = object["spec"]["deviceSelector"];
  auto taint = decode_device_taint(object["spec"]["taint"]);
  return {.taint = selector ? std::move(taint) : std::nullopt,
          .driver = selector["driver"].text(),
          .pool = selector["pool"].text(),
          .device = selector["device"].text()};
}

DeviceTaintRule decode_taint_rule_beta2(const Field& object) { return decode_taint_rule(object); }
DeviceTaintRule decode_taint_rule_alpha3(const Field& object) { return decode_taint_rule(object); }

}  // namespace troupe
