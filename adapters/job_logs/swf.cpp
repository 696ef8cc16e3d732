#include <cmath>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "adapters/job_logs/job_log.hpp"

namespace troupe {
namespace {

constexpr std::array<std::string_view, 18> swf_fields{"job number",
                                                      "submit time",
                                                      "wait time",
                                                      "run time",
                                                      "allocated processors",
                                                      "average CPU time",
                                                      "used memory",
                                                      "requested processors",
                                                      "requested time",
                                                      "requested memory",
                                                      "status",
                                                      "user",
                                                      "group",
                                                      "executable",
                                                      "queue",
                                                      "partition",
                                                      "preceding job",
                                                      "think time"};

std::vector<std::string> swf_words(std::string_view line) {
  return absl::StrSplit(absl::string_view{line.data(), line.size()}, absl::ByAnyChar(" \t"), absl::SkipEmpty{});
}

std::optional<double> number_in(const std::string& word) {
  double number = 0;
  return absl::SimpleAtod(word, &number) && std::isfinite(number) ? std::optional{number} : std::nullopt;
}

/// The number after `name:` in a comment, or 0.
std::int64_t header_value(std::string_view comment, std::string_view name) {
  comment = trimmed(comment.substr(1));
  const auto words = comment.starts_with(name) ? swf_words(comment.substr(name.size())) : std::vector<std::string>{};
  return std::clamp<std::int64_t>(words.empty() ? 0 : parse_integer(words.front()).value_or(0), 0, 100 * most_in_a_log);
}

}  // namespace

bool is_swf(std::string_view start) {
  const auto words = swf_words(start.substr(0, start.find_first_of("\r\n")));
  return start.starts_with(';') || (words.size() > 3 && number_in(words[0]) && number_in(words[1]));
}

void read_swf(std::string_view text, JobLog& log) {
  WallTime start;
  for_each_line(text, [&](std::string_view line) {
    if (line.starts_with(';')) {
      if (const auto seconds = header_value(line, "UnixStartTime:")) start = WallTime{std::chrono::seconds{seconds}};
      log.nodes = std::max(log.nodes, header_value(line, "MaxNodes:"));
      log.cpus = std::max(log.cpus, header_value(line, "MaxProcs:"));
      return;
    }
    const auto words = swf_words(line.substr(0, line.find(';')));
    if (words.size() != swf_fields.size())
      throw InputError{cat("a job has 18 fields in the Standard Workload Format; found ", words.size())};
    // Counted from 1, as the format does.
    const auto field = [&](std::size_t column, std::int64_t most = most_in_a_log) {
      const auto number = number_in(words[column - 1]);
      if (!number || std::abs(*number) > static_cast<double>(most))
        throw InputError{cat("field ", column, ", the ", swf_fields.at(column - 1), ", must be a number of at most ",
                             most, "; found ", in_quotes(words[column - 1]))};
      return std::llround(*number);
    };
    const auto name = [&](std::string_view prefix, std::size_t column) {
      return words[column - 1] == "-1" ? "" : cat(prefix, "-", words[column - 1]);
    };
    // Some logs give submit times since 1970.
    const auto submitted = field(2, 10 * most_in_a_log);
    LoggedJob job{.id = cat(field(1, 1000 * most_in_a_log)),
                  .submitted = start + std::chrono::seconds{submitted},
                  .run = std::chrono::seconds{field(4)},
                  .cpus = field(8) > 0 ? field(8) : field(5),
                  .user = name("user", 12),
                  .account = name("group", 13),
                  .partition = name("partition", 16)};
    if (field(9) > 0) job.limit = std::chrono::seconds{field(9)};
    if (submitted < 0 || job.run <= 0s || job.cpus <= 0) {
      ++log.skipped;
    } else {
      log.jobs.push_back(std::move(job));
    }
  });
}

}  // namespace troupe
