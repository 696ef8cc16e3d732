#pragma once

#include "core/config_file/config_file.hpp"

namespace troupe {

// The rules for a config that changes while troupe runs.

struct ConfigChange {
  enum class Source : std::uint8_t {
    api,
    /// The config file changed, and becomes the new initial config.
    file,
    /// `text` is the config record stored on the Lease.
    lease,
  };

  Source source = Source::api;
  /// JSON. Absent resets to the initial config.
  std::optional<std::string> text;
  /// The value of an If-Match header.
  std::optional<std::string> if_match;
};

/// The HTTP entity tag of the config, quotes included. Equal configs have the same one in every process.
std::string etag_of(const SchedulerConfig& config);

/// Whether the value of an If-Match header admits the config.
bool matches_etag(const SchedulerConfig& config, std::string_view if_match);

/// Throws FieldError if the config holds a private key, which whoever reads the Lease could then read.
void refuse_inline_keys(std::string_view json);

/// The record stored on the Lease so that `current` survives a restart. Throws InputError if it is too large.
std::string lease_record(const SchedulerConfig& initial, const SchedulerConfig& current);

/// The config in a record, for `revised`. Nothing if the record is unreadable, or was made under another initial
/// config.
std::optional<std::string> config_in_record(const SchedulerConfig& initial, std::string_view record);

}  // namespace troupe
