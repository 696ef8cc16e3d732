#pragma once

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"

namespace troupe {

// Flags that several subcommands have.

template <class T>
void add_choice(CLI::App& command, const std::string& flag, T& target,
                const std::vector<std::pair<std::string, T>>& choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& [name, value] : choices) names.push_back(name);
  const auto choose = [&target, choices](const std::string& chosen) {
    for (const auto& [name, value] : choices) {
      if (name == chosen) target = value;
    }
  };
  command.add_option_function<std::string>(flag, choose, help)->check(CLI::IsMember(names));
}

template <class T>
CLI::Option* add_optional(CLI::App& command, const std::string& flag, std::optional<T>& target,
                          const std::string& help) {
  return command.add_option_function<T>(flag, [&target](const T& value) { target = value; }, help);
}

void add_duration(CLI::App& command, const std::string& flag, std::optional<Duration>& target, const std::string& help);
void add_log_flags(CLI::App& command, LogOptions& options);
void add_evict_flag(CLI::App& command, std::optional<std::string>& list);
void add_cluster_flags(CLI::App& command, ClusterOptions& options);
void add_server_flags(CLI::App& command, ServerOptions& options);
void add_access_flags(CLI::App& command, ServerAccess& access);

// The subcommands that need no cluster, in offline_flags.cpp.
CLI::App* add_simulate(CLI::App& app, SimulateOptions& options);
CLI::App* add_replay(CLI::App& app, ReplayOptions& options);
CLI::App* add_size(CLI::App& app, SizeOptions& options);

// The subcommands that run until they are stopped, and the one that takes their flags, in service_flags.cpp.
CLI::App* add_run(CLI::App& app, RunOptions& options);
CLI::App* add_check(CLI::App& app, CheckOptions& options);
CLI::App* add_worker(CLI::App& app, WorkerCommandOptions& options);

}  // namespace troupe
