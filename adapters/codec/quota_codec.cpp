#include "adapters/codec/quota_codec.hpp"

#include <absl/strings/numbers.h>

#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/decoder.hpp"

namespace troupe {
namespace {

std::string figure_key(std::size_t figure) { return cat(quota_key::prefix, figure_names.at(figure)); }

/// Reads the JSON that an annotation holds. Nothing if it is not valid.
template <class Read>
auto read_inner(const Field& annotation, Read read) -> std::optional<std::invoke_result_t<Read, Field>> {
  thread_local JsonParser parser;
  try {
    if (const auto inner = parser.parse(annotation.view().empty() ? "null" : annotation.view())) return read(*inner);
  } catch (const FieldError&) {
    return std::nullopt;
  }
  return std::nullopt;
}

Amounts nonzero_amounts(const Field& list) { return without_zeros(to_amounts(list.resources())); }

Amounts decode_bounds(const Field& spec, const char* field, std::vector<std::string>& faults) {
  ResourceList bounds;
  spec[field].for_each_member([&](std::string_view name, const Field& value) {
    if (!value) return;
    if (value.is_negative()) faults.push_back(cat("its ", field, " of ", name, " is negative, and is read as 0"));
    const bool is_old_name = name == "koordinator.sh/batch-cpu" || name == "koordinator.sh/batch-memory";
    const auto current = is_old_name ? cat("kubernetes.io", name.substr(name.find('/'))) : std::string{name};
    if (!is_old_name || !spec[field][current]) bounds[current] = value.is_negative() ? Quantity{} : value.quantity();
  });
  return to_amounts(bounds);
}

Amounts mended_min(const Amounts& min, const Amounts& max, std::vector<std::string>& faults) {
  Amounts mended;
  for (const auto& [name, amount] : min) {
    const auto* most = max.find(name);
    if (!most) faults.push_back(cat("its min names ", name, " and its max does not, so that is ignored"));
    if (most && amount > *most) faults.push_back(cat("its min of ", name, " is above its max, and is read as the max"));
    if (most) mended[name] = std::min(amount, *most);
  }
  return mended;
}

Amounts weights_of(const Amounts& given, const Amounts& max) {
  Amounts weights;
  for (const auto& [name, most] : max) weights[name] = given.contains(name) ? given.get(name) : most;
  return without_zeros(weights).empty() ? max : weights;
}

/// Sets `patch[first][second]` to the entries that differ, with null for those that are gone.
template <class Value, class Encode>
void patch_map(nlohmann::json& patch, const char* first, const char* second, const FlatMap<Value>& before,
               const FlatMap<Value>& after, Encode encode) {
  for (const auto& [name, value] : before) {
    if (!after.contains(name)) patch[first][second][name] = nullptr;
  }
  for (const auto& [name, value] : after) {
    if (!before.contains(name) || before.get(name) != value) patch[first][second][name] = encode(name, value);
  }
}

}  // namespace

Quota decode_quota(const Field& object) {
  const auto annotations = object["metadata"]["annotations"];
  Quota quota{.created = object["metadata"]["creationTimestamp"].time().value_or(WallTime{}),
              .spec = {.labels = object["metadata"]["labels"].labels()}};
  const auto annotated = [&](std::string_view key, auto read) {
    const auto value = read_inner(annotations[key], read);
    if (!value) quota.faults.push_back(cat("its annotation ", key, " is not valid, and is ignored"));
    return value.value_or(typename decltype(value)::value_type{});
  };
  auto& spec = quota.spec;
  spec.max = decode_bounds(object["spec"], "max", quota.faults);
  spec.min = mended_min(decode_bounds(object["spec"], "min", quota.faults), spec.max, quota.faults);
  spec.weight = weights_of(annotated(quota_key::weight, [](const Field& list) { return to_amounts(list.resources()); }),
                           spec.max);
  spec.namespaces = annotated(quota_key::namespaces, [](const Field& list) { return list.texts(); });
  spec.total = annotated(quota_key::total, nonzero_amounts);
  spec.unschedulable = annotated(quota_key::unschedulable, nonzero_amounts);

  for (std::size_t i = 1; i < figure_names.size(); ++i)
    quota.published[i] = read_inner(annotations[figure_key(i)], nonzero_amounts);
  // Keep the name of an unparsable entry, so that a patch can set it to null.
  Amounts used;
  object["status"]["used"].for_each_member([&](std::string_view name, const Field& value) {
    if (value) used[name] = value.is_negative() ? -1 : to_amounts({{std::string{name}, value.quantity()}}).get(name);
  });
  quota.published.front() = without_zeros(used);
  return quota;
}

QuotaProfile decode_quota_profile(const Field& object) {
  const auto metadata = object["metadata"];
  const auto spec = object["spec"];
  QuotaProfile profile{.created = metadata["creationTimestamp"].time().value_or(WallTime{}),
                       .tree = metadata["labels"][quota_key::tree].text(),
                       .quota = spec["quotaName"].text(),
                       .nodes = decode_selector(spec["nodeSelector"]),
                       .resources = read_inner(metadata["annotations"][quota_key::resource_keys],
                                               [](const Field& list) { return list.texts(); })
                                        .value_or(std::vector<std::string>{}),
                       .quota_labels = spec["quotaLabels"].labels()};
  if (profile.resources.empty()) profile.resources = {"cpu", "memory"};
  if (double ratio = 0; absl::SimpleAtod(spec["resourceRatio"].text(), &ratio) && ratio > 0 && ratio <= 1)
    profile.ratio = ratio;
  return profile;
}

nlohmann::json encode_amounts(const Amounts& amounts) {
  auto list = nlohmann::json::object();
  for (const auto& [name, amount] : amounts) list[name] = amount_text(name, amount);
  return list;
}

nlohmann::json quota_patch(const Object& before, const Object& after) {
  auto patch = nlohmann::json::object();
  if (const auto* profile = as<QuotaProfile>(after)) {
    if (profile->tree != as<QuotaProfile>(before)->tree)
      patch["metadata"]["labels"][std::string{quota_key::tree}] = profile->tree;
    return patch;
  }
  const auto& old = *as<Quota>(before);
  const auto& quota = *as<Quota>(after);
  const auto annotate = [&](std::string_view key, const std::optional<Amounts>& was, const std::optional<Amounts>& is) {
    if (is && is != was) patch["metadata"]["annotations"][std::string{key}] = encode_amounts(*is).dump();
  };
  patch_map(patch, "metadata", "labels", old.spec.labels, quota.spec.labels,
            [](const std::string&, const std::string& value) { return value; });
  patch_map(patch, "spec", "min", old.spec.min, quota.spec.min, amount_text);
  patch_map(patch, "spec", "max", old.spec.max, quota.spec.max, amount_text);
  patch_map(patch, "status", "used", old.published.front().value(), quota.published.front().value(), amount_text);
  annotate(quota_key::total, old.spec.total, quota.spec.total);
  annotate(quota_key::unschedulable, old.spec.unschedulable, quota.spec.unschedulable);
  for (std::size_t i = 1; i < figure_names.size(); ++i) annotate(figure_key(i), old.published[i], quota.published[i]);
  return patch;
}

nlohmann::json encode_quota(const Quota& quota) {
  const auto& info = info_of(Kind::quota);
  nlohmann::json json{{"apiVersion", info.api_version},
                      {"kind", info.name},
                      {"metadata", {{"name", quota.name}, {"namespace", quota.ns}}}};
  json.merge_patch(quota_patch(Shared<Quota>{}, Shared<Quota>{quota}));
  return json;
}

}  // namespace troupe
