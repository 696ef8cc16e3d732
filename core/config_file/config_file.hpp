#pragma once

#include "core/config/config.hpp"

namespace troupe {

/// One default profile of that name, and nothing else given.
SchedulerConfig default_config(const std::string& name = "default-scheduler");

/// What `troupe run` uses with no config file: safe beside another scheduler.
SchedulerConfig standalone_config();

/// Reads a KubeSchedulerConfiguration from JSON. Throws FieldError.
SchedulerConfig parse_config(std::string_view json);

/// `current` with the profiles and extenders of another config, which may leave out its kind and version. If that
/// names no profile, the names of `current` stay. Throws FieldError.
SchedulerConfig revised(const SchedulerConfig& current, std::string_view json);

/// The other top-level fields in which `json` differs from `current`. Changing them needs a restart.
std::vector<std::string> fields_needing_restart(const SchedulerConfig& current, std::string_view json);

/// The document without extenders' private keys.
std::string public_document(const SchedulerConfig& config);

/// Throws FieldError unless leaseDuration, renewDeadline and retryPeriod are consistent.
void validate(const ElectionConfig& election);

}  // namespace troupe
