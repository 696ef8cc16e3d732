#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "core/config/config.hpp"
#include "runtime/log.hpp"

// The subcommands, apart from how their flags are spelt. They throw InputError for bad input, and any other
// exception for a failure.

namespace troupe {

struct LogOptions {
  log::Level level = log::Level::info;
  log::Format format = log::Format::text;
};

/// What is absent comes from the config file or the defaults.
struct RunOptions {
  std::string config;
  std::string kubeconfig;
  std::string context;
  std::string master;
  std::string listen = "127.0.0.1:10260";
  std::vector<std::string> scheduler_names;
  std::optional<double> qps;
  std::optional<std::int32_t> burst;
  std::optional<bool> leader_elect;
  std::optional<Duration> lease_duration;
  std::optional<Duration> renew_deadline;
  std::optional<Duration> retry_period;
  std::optional<std::string> lease_name;
  std::optional<std::string> lease_namespace;
  /// kube-scheduler's flags that were given and mean nothing here.
  std::vector<std::string> ignored_flags;
};

/// Returns once SIGTERM or SIGINT has stopped it.
void run_service(const RunOptions& options);

enum class OutputFormat : std::uint8_t { table, json, yaml };

struct SimulateOptions {
  std::vector<std::string> files;
  std::string config;
  OutputFormat output = OutputFormat::table;
  bool explain = false;
};

void simulate(const SimulateOptions& options, std::ostream& out, std::ostream& notes);

/// Throws InputError with the file, the line and the field.
SchedulerConfig load_config(const std::string& path);

}  // namespace troupe
