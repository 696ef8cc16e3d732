#include "core/config_file/live_config.hpp"

#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "core/config/setting.hpp"

namespace troupe {
namespace {

/// Half of what the API server allows all annotations of an object.
constexpr std::size_t max_record_bytes = 128 << 10;

/// The profiles and extenders, without keys.
nlohmann::json reloadable_part(const SchedulerConfig& config) {
  const auto document = nlohmann::json::parse(public_document(config));
  return {{"profiles", document["profiles"]}, {"extenders", document.value("extenders", nlohmann::json::array())}};
}

std::string digest_of(const SchedulerConfig& config) { return cat(fnv1a(reloadable_part(config).dump())); }

}  // namespace

std::string etag_of(const SchedulerConfig& config) { return cat("\"", fnv1a(public_document(config)), "\""); }

bool matches_etag(const SchedulerConfig& config, std::string_view if_match) {
  const std::vector<std::string> tags = absl::StrSplit(std::string{if_match}, ',');
  const auto own = etag_of(config);
  return std::ranges::any_of(tags, [&](const std::string& tag) { return trimmed(tag) == "*" || trimmed(tag) == own; });
}

void refuse_inline_keys(std::string_view json) {
  const auto document = nlohmann::json::parse(json);
  for (const auto& extender : Setting{document}["extenders"].items()) {
    if (const auto key = extender["tlsConfig"]["keyData"]; !key.text().empty())
      key.fail("is not taken through the API; name a keyFile");
  }
}

std::string lease_record(const SchedulerConfig& initial, const SchedulerConfig& current) {
  if (digest_of(initial) == digest_of(current)) return {};
  auto record = nlohmann::json{{"replaces", digest_of(initial)}, {"config", reloadable_part(current)}}.dump();
  if (record.size() > max_record_bytes)
    throw InputError{cat("its profiles and extenders are larger than the limit of ", max_record_bytes >> 10U, " KiB")};
  return record;
}

std::optional<std::string> config_in_record(const SchedulerConfig& initial, std::string_view record) {
  const auto shallow = [](int depth, nlohmann::json::parse_event_t, const nlohmann::json&) { return depth < 100; };
  const auto parsed = nlohmann::json::parse(record, shallow, false);
  if (!parsed.is_object() || parsed.value("replaces", nlohmann::json{}) != digest_of(initial) ||
      !parsed.contains("config"))
    return std::nullopt;
  return parsed["config"].dump();
}

}  // namespace troupe
