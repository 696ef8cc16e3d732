#include <set>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/table.hpp"
#include "cli/troupe_client.hpp"
#include "core/model/time.hpp"

namespace troupe {
namespace {

using ListedJob = nlohmann::ordered_json;

/// Empty if the field is null or absent.
std::string job_text(const ListedJob& job, const char* field) {
  return job.contains(field) && job[field].is_string() ? job[field].get<std::string>() : "";
}

std::string or_dash(std::string text) { return text.empty() ? "-" : std::move(text); }

/// `now` is the server's clock.
Cells job_row(const ListedJob& job, WallTime now) {
  constexpr std::size_t longest_reason = 100;
  const auto running = job.at("pods").at("running").get<std::int64_t>();
  const auto waiting = job.at("pods").at("waiting").get<std::int64_t>();
  const auto gpus = job.at("gpus").get<double>() + job.at("gpusWaiting").get<double>();
  const auto created = parse_time(job_text(job, "created"));
  const auto start = parse_time(job_text(job, "expectedStart"));
  std::string starts_in = "-";
  if (start) starts_in = *start <= now ? "now" : "in " + duration_text(in_seconds(*start - now));
  const auto message = job_text(job, "message");
  const auto reason = message.empty() ? job_text(job, "reason") : message;
  return {job_text(job, "namespace"),
          cat(job_text(job, "kind"), "/", job_text(job, "name")),
          job_text(job, "state"),
          or_dash(job_text(job, "queue")),
          cat(running, "/", running + waiting),
          cat(gpus),
          created ? duration_text(std::max(0.0, in_seconds(now - *created))) : "-",
          starts_in,
          reason.size() > longest_reason ? cat(truncated(reason, longest_reason - 3), "...") : or_dash(reason)};
}

/// Visits each job once, page by page.
void visit_jobs(const TroupeClient& troupe, const std::string& filters,
                const std::function<void(const ListedJob&, WallTime now)>& visit) {
  // Pages overlap, so that no job slips between two when others ahead of it leave the line.
  constexpr std::size_t page_size = 500;
  constexpr std::size_t overlap = 50;
  std::set<Cells> seen;
  bool has_more = true;
  for (std::size_t offset = 0; has_more; offset += page_size - overlap) {
    troupe.get(cat("/api/v1/jobs?limit=", page_size, "&offset=", offset, filters), [&](const ListedJob& page) {
      const auto now = parse_time(job_text(page, "asOf")).value_or(WallTime{});
      for (const auto& job : page.at("items")) {
        if (seen.insert({job_text(job, "namespace"), job_text(job, "kind"), job_text(job, "name")}).second)
          visit(job, now);
      }
      has_more = offset + page_size < page.at("matched").get<std::size_t>();
    });
  }
}

}  // namespace

void list_jobs(const JobsOptions& options, std::ostream& out, std::ostream& notes) {
  const TroupeClient troupe{options.access};
  const auto ns = options.all_namespaces ? "" : troupe.namespace_or_default(options.ns);
  std::string filters;
  for (const auto& [name, value] :
       {std::pair{"namespace", ns}, {"queue", options.queue}, {"state", options.state == "all" ? "" : options.state}}) {
    if (!value.empty()) filters += cat("&", name, "=", url_escaped(value));
  }
  auto items = ListedJob::array();
  std::vector<Cells> rows{{"NAMESPACE", "JOB", "STATE", "QUEUE", "PODS", "GPUS", "AGE", "START", "REASON"}};
  visit_jobs(troupe, filters, [&](const ListedJob& job, WallTime now) {
    if (options.state.empty() && job_text(job, "state") == "finished") return;
    options.as_json ? items.push_back(job) : rows.push_back(job_row(job, now));
  });
  if (options.as_json) {
    print_items(std::move(items), out);
  } else if (rows.size() == 1) {
    notes << (ns.empty() ? "No jobs found." : printable(cat("No jobs found in namespace ", ns, "; -A looks in all.")))
          << '\n';
  } else {
    for (auto& row : rows) {
      if (!options.all_namespaces) row.erase(row.begin());
    }
    print_aligned(std::move(rows), "", out);
  }
}

}  // namespace troupe
