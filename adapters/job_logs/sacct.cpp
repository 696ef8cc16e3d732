#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <boost/tokenizer.hpp>

#include "adapters/job_logs/job_log.hpp"

namespace troupe {
namespace {

using Columns = std::vector<std::string>;

Columns split_at(std::string_view text, char separator, bool has_quotes = false) {
  const std::string line{text};
  const boost::tokenizer fields{line, boost::escaped_list_separator<char>{"", {separator}, has_quotes ? "\"" : ""}};
  Columns parts;
  for (const auto& field : fields) parts.emplace_back(trimmed(field));
  return parts;
}

struct SacctHeader {
  Columns names;
  char separator = '|';
  /// sacct itself quotes nothing, but a spreadsheet does.
  bool has_quotes = false;

  /// Nothing unless the line names a column JobID. With spaces between the names, they are all one.
  static std::optional<SacctHeader> in(std::string_view line) {
    const auto lower = absl::AsciiStrToLower(std::string{line});
    if (lower.find("jobid") == std::string::npos || lower.find("sacct ") != std::string::npos) return std::nullopt;
    const auto first = lower.find_first_of("|;,\t");
    SacctHeader header{.separator = first == std::string::npos ? '|' : lower[first]};
    header.has_quotes = header.separator != '|' || lower.starts_with('"');
    header.names = split_at(lower, header.separator, header.has_quotes);
    const bool has_id = std::ranges::find_first_of(header.names, std::array{"jobid", "jobidraw"}) != header.names.end();
    return has_id || lower.starts_with("jobid ") ? std::optional{std::move(header)} : std::nullopt;
  }
};

/// One job's line, read by the names in the header.
class SacctRow {
 public:
  using Names = std::initializer_list<std::string_view>;

  SacctRow(const SacctHeader& form, std::string_view line)
      : header_{form.names}, values_{split_at(line, form.separator, form.has_quotes)} {
    // Trimming a line takes its last tabs too.
    if (form.separator == '\t' && values_.size() < header_.size()) values_.resize(header_.size());
    // sacct does not escape a bar in free text.
    const auto free_text =
        std::ranges::find_first_of(header_, std::array{"jobname", "submitline", "comment", "constraints"});
    if (values_.size() > header_.size() && free_text != header_.end()) {
      const auto first = values_.begin() + (free_text - header_.begin()) + 1;
      values_.erase(first, first + (std::ssize(values_) - std::ssize(header_)));
    }
    if (values_.size() != header_.size())
      throw InputError{cat("the header has ", header_.size(), " fields, and this line has ", values_.size())};
  }

  /// The first of the columns that has a value, with its name. Both are empty if none has.
  std::pair<std::string_view, std::string> find(Names names) const {
    constexpr std::array none{"", "Unknown", "None", "UNLIMITED", "Partition_Limit", "INVALID"};
    for (const auto name : names) {
      const auto column = std::ranges::find(header_, absl::AsciiStrToLower(std::string{name}));
      if (column != header_.end() && std::ranges::count(none, values_[column - header_.begin()]) == 0)
        return {name, values_[column - header_.begin()]};
    }
    return {};
  }

  std::string text(Names names) const { return find(names).second; }

  std::int64_t count(Names names) const {
    const auto [name, value] = find(names);
    return value.empty() ? 0 : amount_in(name, value, 1, most_in_a_log);
  }

  /// sacct prints local time with no zone. Only differences matter, so it is taken for UTC.
  std::optional<WallTime> time(Names names) const {
    auto [name, value] = find(names);
    if (value.empty()) return std::nullopt;
    if (const auto seconds = parse_integer(value); seconds >= 0 && seconds <= 10 * most_in_a_log)
      return WallTime{std::chrono::seconds{*seconds}};
    auto dated = value;
    std::ranges::replace(dated, ' ', 'T');
    if (const auto time = parse_time(dated + "Z")) return time;
    if (const auto time = parse_time(dated)) return time;
    throw InputError{cat(name, " must be a time such as 2025-03-01T09:30:00; found ", in_quotes(value))};
  }

  /// [DAYS-][HOURS:]MINUTES:SECONDS.
  std::optional<std::chrono::seconds> duration(Names names) const {
    const auto [name, value] = find(names);
    if (value.empty()) return std::nullopt;
    const Columns parts = absl::StrSplit(value, absl::ByAnyChar("-:"));
    constexpr std::array<double, 4> units{1, 60, 3600, 86400};
    bool is_valid = parts.size() >= 2 && parts.size() <= units.size() &&
                    (parts.size() == 4) == (value.find('-') != std::string::npos);
    double seconds = 0;
    for (std::size_t i = 0; is_valid && i < parts.size(); ++i) {
      double part = 0;
      is_valid = absl::SimpleAtod(parts[parts.size() - 1 - i], &part);
      seconds += part * units.at(i);
    }
    if (!is_valid || !std::isfinite(seconds) || seconds > most_in_a_log)
      throw InputError{cat(name, " must be a duration such as 1-02:30:00; found ", in_quotes(value))};
    return std::chrono::seconds{std::llround(seconds)};
  }

  /// A number with sacct's binary suffix, or else in `unit`.
  static std::int64_t amount_in(std::string_view name, const std::string& value, double unit, std::int64_t most) {
    const auto power = value.empty() ? std::string_view::npos : std::string_view{"KMGTP"}.find(value.back());
    const bool has_suffix = power != std::string_view::npos;
    double number = 0;
    const bool is_number =
        absl::SimpleAtod(value.substr(0, value.size() - (has_suffix ? 1 : 0)), &number) && std::isfinite(number);
    number *= has_suffix ? std::pow(1024.0, static_cast<double>(power + 1)) : unit;
    if (!is_number || number < 0 || number > static_cast<double>(most))
      throw InputError{cat(name, " must be a number from 0 to ", most, "; found ", in_quotes(value))};
    return std::llround(number);
  }

 private:
  const Columns& header_;
  Columns values_;
};

/// Such as `cpu=8,gres/gpu=2,gres/gpu:a100=2,mem=64G,node=1`.
void read_tres(const SacctRow& row, LoggedJob& job) {
  const auto [column, list] = row.find({"AllocTRES", "ReqTRES"});
  std::int64_t typed_gpus = 0;
  for (const auto& entry : split_at(list, ',')) {
    const auto equals = entry.find('=');
    const auto name = entry.substr(0, equals);
    const auto amount = [&, column = column](double unit = 1, std::int64_t most = most_in_a_log) {
      return SacctRow::amount_in(cat(name, " in ", column), equals == std::string::npos ? "" : entry.substr(equals + 1),
                                 unit, most);
    };
    if (name == "cpu") job.cpus = amount();
    if (name == "node") job.nodes = amount();
    if (name == "mem") job.memory_bytes = amount(1 << 20, most_in_a_log * most_in_a_log);
    if (name == "gres/gpu") job.gpus = amount();
    if (name.starts_with("gres/gpu:")) typed_gpus += amount();
  }
  if (job.gpus == 0) job.gpus = typed_gpus;
}

/// Nothing for a job that never ran, or has not finished.
std::optional<LoggedJob> job_in(const SacctRow& row) {
  LoggedJob job{.id = row.text({"JobID", "JobIDRaw"}),
                .limit = row.duration({"Timelimit"}),
                .nodes = row.count({"NNodes", "AllocNodes", "ReqNodes"}),
                .cpus = row.count({"NCPUS", "AllocCPUS", "ReqCPUS"}),
                .user = row.text({"User", "UID"}),
                .account = row.text({"Account"}),
                .partition = row.text({"Partition"})};
  read_tres(row, job);
  if (const auto minutes = row.count({"TimelimitRaw"}); !job.limit && minutes > 0)
    job.limit = std::chrono::seconds{std::min(60 * minutes, most_in_a_log)};
  if (job.limit == 0s) job.limit.reset();
  // A job that depends on another joins the line only when it becomes eligible.
  const auto submitted = row.time({"Eligible", "Submit"});
  const auto [start, end] = std::pair{row.time({"Start"}), row.time({"End"})};
  job.run = row.duration({"Elapsed"}).value_or(std::chrono::seconds{row.count({"ElapsedRaw"})});
  if (job.run == 0s && start && end)
    job.run = std::min(std::chrono::floor<std::chrono::seconds>(*end - *start), std::chrono::seconds{most_in_a_log});
  const auto state = row.text({"State"});
  if (!submitted || job.run <= 0s || std::max(job.nodes, job.cpus) == 0 || state == "RUNNING" || state == "SUSPENDED")
    return std::nullopt;
  job.submitted = *submitted;
  return job;
}

void check_header(const Columns& header) {
  const auto need = [&](std::string_view what, std::initializer_list<const char*> names) {
    if (std::ranges::find_first_of(header, names) == header.end())
      throw InputError{cat("the header lacks ", what,
                           "; run sacct --parsable2 --allusers --allocations "
                           "--format=JobID,User,Account,Partition,Submit,Elapsed,Timelimit,State,AllocTRES")};
  };
  need("JobID between bars", {"jobid", "jobidraw"});
  need("Submit", {"submit", "eligible"});
  need("Elapsed", {"elapsed", "elapsedraw", "end"});
  if (std::ranges::count(header, "start") == 0) need("Elapsed", {"elapsed", "elapsedraw"});
  need("AllocTRES", {"alloctres", "reqtres", "ncpus", "alloccpus", "reqcpus", "nnodes", "allocnodes", "reqnodes"});
}

}  // namespace

bool is_sacct(std::string_view start) {
  if (start.starts_with('{') || start.find("kind:") != std::string_view::npos) return false;
  bool has_header = false;
  for_each_line(start, [&](std::string_view line) { has_header = has_header || SacctHeader::in(line); });
  return has_header;
}

void read_sacct(std::string_view text, JobLog& log) {
  std::optional<SacctHeader> header;
  for_each_line(text, [&](std::string_view line) {
    // The outputs of several runs of sacct are often joined, each with its header.
    if (auto next = SacctHeader::in(line);
        next && (!header || next->names == header->names || line.starts_with("JobID"))) {
      check_header(header.emplace(std::move(*next)).names);
      return;
    }
    // Such as the command, copied with its output.
    if (!header) return;
    const SacctRow row{*header, line};
    // A step is part of a job that has its own line.
    if (row.text({"JobID", "JobIDRaw"}).find('.') != std::string::npos) return;
    if (auto job = job_in(row)) {
      log.jobs.push_back(std::move(*job));
    } else {
      ++log.skipped;
    }
  });
}

}  // namespace troupe
