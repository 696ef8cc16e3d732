#include "adapters/codec/decode_claim.hpp"

#include <charconv>
#include <cmath>

#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/decode_devices.hpp"
#include "adapters/codec/decoder.hpp"

namespace troupe {
namespace {

void decode_device_tolerations(const Field& list, DeviceRequest& request) {
  list.for_each([&](const Field& each) {
    if (request.tolerations_json.empty()) request.tolerations_json = list.json();
    const bool any_value = each["operator"].choice<bool>({{"", false}, {"Equal", false}, {"Exists", true}});
    if (any_value && !each["value"].view().empty()) each["value"].fail("must be empty with the operator Exists");
    const auto effect = each["effect"].view().empty() ? TaintEffect::any : decode_device_effect(each["effect"]);
    if (effect) request.tolerations.push_back({each["key"].text(), each["value"].text(), any_value, *effect});
  });
}

/// From `exactly`, or from an entry of `firstAvailable`.
DeviceRequest decode_device_request(const Field& field, std::string name, std::string& unsupported) {
  constexpr auto known = std::to_array<std::string_view>(
      {"name", "deviceClassName", "selectors", "allocationMode", "count", "adminAccess", "tolerations", "capacity"});
  const auto mode = field["allocationMode"].view();
  DeviceRequest request{.name = std::move(name),
                        .device_class = field["deviceClassName"].required_text(),
                        .selectors = decode_device_selectors(field["selectors"], unsupported),
                        .takes_all = mode == "All",
                        .admin_access = field["adminAccess"].flag(),
                        .capacity = decode_device_amounts(field["capacity"]["requests"])};
  // The API server takes a count of 0 for none.
  const auto count = field["count"].integer(0, 0);
  if (request.takes_all && count > 0) field["count"].fail("must not be given with allocationMode All");
  request.count = std::max<std::int64_t>(1, count);
  decode_device_tolerations(field["tolerations"], request);
  if (!mode.empty() && mode != "ExactCount" && !request.takes_all)
    unsupported = cat("troupe supports allocationMode ExactCount and All, not ", in_quotes(mode));
  field.for_each_member([&](std::string_view key, const Field& value) {
    if (value && std::ranges::count(known, key) == 0)
      unsupported = cat("troupe does not support ", key, " in a request");
  });
  return request;
}

void add_device_request(const Field& field, ClaimSpec& spec) {
  const auto name = field["name"].text();
  require_unique_names(field["firstAvailable"]);
  auto entries = field["firstAvailable"].collect([&](const Field& entry) {
    return decode_device_request(entry, cat(name, "/", entry["name"].view()), spec.unsupported);
  });
  if (const auto exactly = field["exactly"]) {
    if (!entries.empty()) exactly.fail("cannot be given with firstAvailable");
    entries.push_back(decode_device_request(exactly, name, spec.unsupported));
  }
  if (entries.empty()) {
    spec.unsupported = "troupe supports only requests with `exactly` or `firstAvailable`";
  } else {
    spec.requests.push_back(std::move(entries));
  }
}

std::vector<std::string> decode_request_names(const Field& list, const ClaimSpec& spec) {
  return list.collect([&](const Field& each) {
    const std::vector name{each.text()};
    const auto is_named = [&](const std::vector<DeviceRequest>& entries) {
      return std::ranges::any_of(entries, [&](const DeviceRequest& entry) { return entry.is_among(name); });
    };
    if (spec.unsupported.empty() && std::ranges::none_of(spec.requests, is_named))
      each.fail(cat("the claim has no request ", in_quotes(each.view())));
    return name.front();
  });
}

void add_device_constraint(const Field& field, ClaimSpec& spec) {
  const auto distinct = field["distinctAttribute"];
  if (distinct && field["matchAttribute"]) distinct.fail("cannot be given with matchAttribute");
  const auto attribute = distinct ? distinct : field["matchAttribute"];
  if (!attribute) {
    spec.unsupported = "troupe supports only constraints with `matchAttribute` or `distinctAttribute`";
    return;
  }
  if (attribute.view().find('/') == std::string_view::npos) attribute.fail("needs its domain, as in DOMAIN/NAME");
  spec.constraints.push_back(
      {decode_request_names(field["requests"], spec), attribute.text(), static_cast<bool>(distinct)});
}

DeviceResult decode_device_result(const Field& field) {
  return {.request = field["request"].text(),
          .driver = field["driver"].required_text(),
          .pool = field["pool"].required_text(),
          .device = field["device"].required_text(),
          .admin_access = field["adminAccess"].flag(),
          .share_id = field["shareID"].text(),
          .consumed = decode_device_amounts(field["consumedCapacity"]),
          .binding_conditions = field["bindingConditions"].texts(),
          .failure_conditions = field["bindingFailureConditions"].texts()};
}

DeviceReach decode_allocated_reach(const Field& selector) {
  auto terms = decode_node_selector(selector);
  if (terms && terms->size() == 1 && terms->front().on_labels.empty() && terms->front().on_name.size() == 1) {
    const auto& only = terms->front().on_name.front();
    if (only.op == Operator::in && only.values.size() == 1) return {.node = only.values.front()};
  }
  return {.terms = std::move(terms)};
}

DeviceStatus decode_device_status(const Field& field) {
  DeviceStatus status{field["driver"].text(), field["pool"].text(), field["device"].text(), field["shareID"].text()};
  field["conditions"].for_each([&](const Field& condition) {
    if (condition["status"].view() == "True") status.conditions.push_back(condition["type"].text());
  });
  return status;
}

void decode_claim_metadata(const Field& metadata, ResourceClaim& claim) {
  claim.uid = metadata["uid"].text();
  metadata["ownerReferences"].for_each([&](const Field& reference) {
    if (reference["controller"].flag()) claim.owner_uid = reference["uid"].text();
  });
  metadata["finalizers"].for_each([&](const Field& each) { claim.is_protected |= each.view() == claim_finalizer; });
  claim.is_extended = metadata["annotations"][extended_claim_annotation].view() == "true";
  claim.terminating = metadata["deletionTimestamp"].time().has_value();
}

std::vector<ClaimConsumer> decode_consumers(const Field& status) {
  return status["reservedFor"].collect([](const Field& each) {
    return ClaimConsumer{each["name"].text(), each["uid"].text(),
                         each["resource"].view() == "pods" && each["apiGroup"].view().empty()};
  });
}

template <class Read>
bool is_readable(Read read) {
  try {
    read();
    return true;
  } catch (const FieldError&) {
    return false;
  }
}

/// Holds each device that it can name, whole if it cannot tell the share, and admits no node if it cannot tell which.
Allocation salvage_allocation(const Field& field) {
  Allocation allocation{.reach = {.terms = std::vector<NodeTerm>{}}};
  is_readable([&] { allocation.reach = decode_allocated_reach(field["nodeSelector"]); });
  is_readable([&] {
    field["devices"]["results"].for_each([&](const Field& each) {
      if (!is_readable([&] { allocation.results.push_back(decode_device_result(each)); }))
        allocation.results.push_back(
            {.driver = each["driver"].text(), .pool = each["pool"].text(), .device = each["device"].text()});
    });
  });
  return allocation;
}

GpuFraction decode_gpu_fraction(const Field& annotations, std::optional<Hold>& hold) {
  const auto part = trimmed(annotations["gpu-fraction"].view());
  const auto memory = trimmed(annotations["gpu-memory"].view());
  const auto refuse = [&](std::string message) {
    if (!hold) hold = Hold{.message = std::move(message)};
    return GpuFraction{};
  };
  if (!part.empty() && !memory.empty())
    return refuse("the pod has both the annotations gpu-fraction and gpu-memory; write only one");
  if (!memory.empty()) {
    constexpr std::int64_t most_mebibytes = std::int64_t{1} << 30U;
    const auto mebibytes = parse_integer(memory).value_or(0);
    if (mebibytes > 0 && mebibytes <= most_mebibytes) return {.memory_bytes = mebibytes * 1024 * 1024};
    return refuse(
        cat("the annotation gpu-memory is ", in_quotes(memory), R"(; write a number of MiB, such as "8192")"));
  }
  if (part.empty()) return {};
  double value = 0;
  const auto [end, error] = std::from_chars(part.begin(), part.end(), value);
  if (error == std::errc{} && end == part.end() && value > 0 && value <= 1)
    return {.part = std::max<std::int64_t>(1, std::llround(value * GpuFraction::whole))};
  return refuse(cat("the annotation gpu-fraction is ", in_quotes(part),
                    R"(; write a number above 0 and at most 1, such as "0.5")"));
}

}  // namespace

ClaimSpec decode_claim_spec(const Field& spec) {
  const auto devices = spec["devices"];
  ClaimSpec decoded;
  require_unique_names(devices["requests"]);
  devices["requests"].for_each([&](const Field& each) { add_device_request(each, decoded); });
  devices["constraints"].for_each([&](const Field& each) { add_device_constraint(each, decoded); });
  devices["config"].for_each([&](const Field& each) {
    if (each["opaque"].is_map()) {
      decoded.config.push_back({decode_request_names(each["requests"], decoded), each["opaque"].json()});
    } else {
      decoded.unsupported = "troupe supports only config with `opaque`";
    }
  });
  return decoded;
}

ResourceClaim decode_resource_claim(const Field& object) {
  const auto status = object["status"];
  ResourceClaim claim{.spec = decode_claim_spec(object["spec"]),
                      .reserved_for = decode_consumers(status),
                      .statuses = status["devices"].collect(decode_device_status)};
  if (const auto allocation = status["allocation"]) {
    claim.allocation = Allocation{allocation["devices"]["results"].collect(decode_device_result),
                                  decode_allocated_reach(allocation["nodeSelector"])};
  }
  decode_claim_metadata(object["metadata"], claim);
  return claim;
}

ResourceClaim salvage_resource_claim(const Field& object, const FieldError& error) {
  ResourceClaim claim{.spec = ClaimSpec{.unsupported = cat("troupe cannot read ", error.what())}};
  is_readable([&] { decode_claim_metadata(object["metadata"], claim); });
  is_readable([&] {
    if (const auto allocation = object["status"]["allocation"]) claim.allocation = salvage_allocation(allocation);
    claim.reserved_for = decode_consumers(object["status"]);
  });
  return claim;
}

PodDevices decode_pod_devices(const Field& pod, std::optional<Hold>& hold) {
  PodDevices devices{.fraction = decode_gpu_fraction(pod["metadata"]["annotations"], hold)};
  const auto entries = pod["spec"]["resourceClaims"];
  require_unique_names(entries);
  entries.for_each([&](const Field& entry) {
    PodClaim use{entry["name"].text(), entry["resourceClaimName"].text(), entry["resourceClaimTemplateName"].text()};
    if (use.claim.empty() == use.claim_template.empty())
      entry.fail("needs exactly one of resourceClaimName and resourceClaimTemplateName");
    bool is_needed = true;
    pod["status"]["resourceClaimStatuses"].for_each([&](const Field& status) {
      if (use.claim_template.empty() || status["name"].view() != use.name) return;
      use.claim = status["resourceClaimName"].text();
      is_needed = !use.claim.empty();
    });
    if (is_needed) devices.claims.push_back(std::move(use));
  });
  return devices;
}

}  // namespace troupe
