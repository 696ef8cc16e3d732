#pragma once

#include "core/model/device_description.hpp"
#include "core/model/device_request.hpp"
#include "core/model/selector.hpp"
#include "core/model/time.hpp"

// The objects of `resource.k8s.io`. Capacities and counters are in thousandths of their unit.

namespace troupe {

inline constexpr std::size_t most_results = 32;
inline constexpr std::size_t most_consumers = 256;

/// The nodes that can use a device or an allocation. With neither field, all can.
struct DeviceReach {
  std::string node;
  std::optional<std::vector<NodeTerm>> terms;

  bool includes(const std::string& name, const Labels& labels) const {
    if (!node.empty()) return node == name;
    return !terms || std::ranges::any_of(*terms, [&](const NodeTerm& term) { return term.matches(name, labels); });
  }
  bool operator==(const DeviceReach&) const = default;
};

struct DeviceCapacity {
  std::int64_t value = 0;
  // Its `requestPolicy`.
  std::optional<std::int64_t> fallback;
  /// In rising order.
  std::vector<std::int64_t> valid_values;
  std::optional<std::int64_t> min;
  std::optional<std::int64_t> max;
  /// 0 for any amount.
  std::int64_t step = 0;

  bool operator==(const DeviceCapacity&) const = default;
};

struct CounterUse {
  std::string set;
  FlatMap<std::int64_t> counters;

  bool operator==(const CounterUse&) const = default;
};

struct Device {
  std::string name;
  Shared<DeviceDescription> description;
  /// By the names that the slice gives, with or without a domain.
  Shared<FlatMap<DeviceCapacity>> capacity;
  std::vector<CounterUse> counters;
  /// Only those with the effect NoSchedule or NoExecute.
  std::vector<Taint> taints;
  /// Its own, or its slice's.
  DeviceReach reach;
  bool binds_to_node = false;
  std::vector<std::string> binding_conditions;
  std::vector<std::string> failure_conditions;
  /// The names, without their domain, of the attributes that are lists. Its description lacks them.
  std::vector<std::string> list_attributes;
  /// A field for which troupe cannot offer the device, or empty.
  std::string unsupported;

  bool is_shared() const { return description->allow_multiple_allocations; }
  bool operator==(const Device&) const = default;
};

struct ResourceSlice {
  std::string name;
  std::string driver;
  std::string pool;
  std::int64_t generation = 0;
  std::int64_t slice_count = 1;
  /// Empty unless it has `nodeName`.
  std::string node;
  FlatMap<FlatMap<std::int64_t>> counter_sets;
  std::vector<Device> devices;

  bool operator==(const ResourceSlice&) const = default;
};

struct DeviceClass {
  std::string name;
  WallTime created;
  std::vector<std::string> selectors;
  /// The field `opaque` of each entry, as JSON.
  std::vector<std::string> config;
  std::string extended_resource;
  /// Why troupe cannot allocate from it, or empty.
  std::string unsupported;

  bool operator==(const DeviceClass&) const = default;
};

struct DeviceTaintRule {
  std::string name;
  /// Absent if it has no selector, or an effect that does not bear on scheduling.
  std::optional<Taint> taint;
  /// Each is empty for any.
  std::string driver;
  std::string pool;
  std::string device;

  bool operator==(const DeviceTaintRule&) const = default;
};

struct DeviceResult {
  std::string request;
  std::string driver;
  std::string pool;
  std::string device;
  bool admin_access = false;
  /// Empty unless the device serves many requests.
  std::string share_id;
  FlatMap<std::int64_t> consumed;
  std::vector<std::string> binding_conditions;
  std::vector<std::string> failure_conditions;

  bool operator==(const DeviceResult&) const = default;
};

/// A claim's `status.allocation`.
struct Allocation {
  std::vector<DeviceResult> results;
  DeviceReach reach;
  /// Only where troupe has made it: a watched claim's is not read.
  std::vector<DeviceConfig> config;

  /// Whether both give the same devices to the same requests, whatever fields the server has dropped.
  bool has_devices_of(const Allocation& other) const {
    return std::ranges::equal(results, other.results, [](const DeviceResult& a, const DeviceResult& b) {
      return std::tie(a.request, a.driver, a.pool, a.device) == std::tie(b.request, b.driver, b.pool, b.device);
    });
  }
  bool operator==(const Allocation&) const = default;
};

/// An entry of `status.reservedFor`.
struct ClaimConsumer {
  std::string name;
  std::string uid;
  bool is_pod = true;

  bool operator==(const ClaimConsumer&) const = default;
};

/// An entry of a claim's `status.devices`.
struct DeviceStatus {
  std::string driver;
  std::string pool;
  std::string device;
  std::string share_id;
  /// The types of its conditions that are True.
  std::vector<std::string> conditions;

  bool operator==(const DeviceStatus&) const = default;
};

struct ResourceClaim {
  std::string ns;
  std::string name;
  /// Empty for one that troupe is yet to create.
  std::string uid;
  /// The UID of its controller.
  std::string owner_uid;
  Shared<ClaimSpec> spec;
  std::optional<Shared<Allocation>> allocation;
  std::vector<ClaimConsumer> reserved_for;
  std::vector<DeviceStatus> statuses;
  /// It has the finalizer `resource.kubernetes.io/delete-protection`.
  bool is_protected = false;
  /// A scheduler made it for its owner's extended resources.
  bool is_extended = false;
  bool terminating = false;

  std::string full_name() const { return cat(ns, "/", name); }
  bool is_reserved_for(std::string_view pod_uid) const {
    return std::ranges::count(reserved_for, pod_uid, &ClaimConsumer::uid) > 0;
  }
  bool operator==(const ResourceClaim&) const = default;
};

/// The devices with which one of a pod's claims is to run.
struct ClaimChoice {
  Shared<ResourceClaim> claim;
  Shared<Allocation> allocation;

  bool operator==(const ClaimChoice&) const = default;
};

/// An attribute's or a capacity's name with its domain, which is the driver's unless it has one.
inline std::string qualified(std::string_view driver, std::string_view name) {
  return name.find('/') == std::string_view::npos ? cat(driver, "/", name) : std::string{name};
}

}  // namespace troupe
