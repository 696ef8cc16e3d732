#pragma once

#include <optional>
#include <string>
#include <vector>

#include "adapters/codec/yaml_reader.hpp"
#include "core/model/text.hpp"
#include "core/model/time.hpp"

// The logs of batch systems: the Standard Workload Format, and what Slurm's `sacct --parsable2` prints.
namespace troupe {

struct LoggedJob {
  std::string id;
  WallTime submitted;
  std::chrono::seconds run{};
  std::optional<std::chrono::seconds> limit;
  /// 0 if the log does not say. The amounts below are for all its nodes together.
  std::int64_t nodes = 0;
  std::int64_t cpus = 0;
  std::int64_t gpus = 0;
  std::int64_t memory_bytes = 0;
  std::string user;
  /// An SWF log's group.
  std::string account;
  std::string partition;
};

struct JobLog {
  std::vector<LoggedJob> jobs;
  /// Jobs that never ran, or have not finished.
  std::size_t skipped = 0;
  /// The size of the machine, where a header gives it.
  std::int64_t nodes = 0;
  std::int64_t cpus = 0;
};

/// No count and no number of seconds in a log may be larger.
inline constexpr std::int64_t most_in_a_log = 1'000'000'000;

// `start` is the first few kilobytes of a file, from its first word. The readers add to `log`, and throw LineError.
bool is_swf(std::string_view start);
void read_swf(std::string_view text, JobLog& log);
bool is_sacct(std::string_view start);
void read_sacct(std::string_view text, JobLog& log);

/// Visits each line that is not blank, trimmed, and gives an InputError of `visit` that line's number.
template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    const auto end = std::min(text.find_first_of("\r\n"), text.size());
    const auto line = trimmed(text.substr(0, end));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
    try {
      if (!line.empty()) visit(line);
    } catch (const InputError& error) {
      throw LineError{number, error.what()};
    }
  }
}

}  // namespace troupe
