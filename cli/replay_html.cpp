#include <cmath>

#include <absl/strings/str_replace.h>

#include "cli/replay_report.hpp"

namespace troupe {
namespace {

constexpr std::string_view report_head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>troupe replay</title>
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h2 { font-size: 1.05rem; margin: 1.8rem 0 .3rem; }
svg { width: 100%; overflow: visible; }
text { fill: currentColor; font-size: 13px; }
line { stroke: #8885; }
polyline { fill: none; stroke: currentColor; stroke-width: 2; }
rect { fill: currentColor; }
.series-0 { color: #3b72d9; }
.series-1 { color: #d9822b; }
polyline.series-1 { stroke-dasharray: 6 3; }
#figures { display: flex; flex-wrap: wrap; gap: 1.5rem 3rem; align-items: start; }
table { border-collapse: collapse; }
th, td { padding: .1rem 1rem .1rem 0; border-bottom: 1px solid #8884; text-align: right; overflow-wrap: anywhere; }
th:first-child, td:first-child { text-align: left; }
</style>
<h1>troupe replay</h1>
)";

// The area of a plot, in the units of its viewBox.
constexpr double plot_left = 70;
constexpr double plot_width = 820;
constexpr double plot_top = 10;
constexpr double plot_height = 170;
constexpr int plot_ticks = 4;

std::string escaped(const std::string& text) {
  return absl::StrReplaceAll(printable(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

double height_of(double part) { return plot_top + (plot_height * (1 - part)); }

std::string label_at(double x, double y, std::string_view anchor, const std::string& text) {
  return cat("<text x=\"", x, "\" y=\"", y, "\" text-anchor=\"", anchor, "\">", escaped(text), "</text>");
}

/// The least of 1, 2 and 5 times a power of ten that is a large enough step for the axis.
double top_of_axis(double most) {
  const auto least = std::max(most, 1e-3) / plot_ticks;
  const auto power = std::pow(10.0, std::floor(std::log10(least)));
  constexpr std::array steps{1, 2, 5, 10};
  return plot_ticks * power *
         *std::ranges::find_if(steps, [&](int step) { return step == 10 || step * power >= least; });
}

std::string plot(const std::string& title, double top, std::string_view unit, const std::string& marks) {
  auto html =
      cat("<h2>", escaped(title), R"(</h2><svg viewBox="0 0 900 210" role="img" aria-label=")", escaped(title), "\">");
  for (int tick = 0; tick <= plot_ticks; ++tick) {
    const auto y = height_of(static_cast<double>(tick) / plot_ticks);
    html += cat("<line x1=\"", plot_left, "\" x2=\"", plot_left + plot_width, "\" y1=\"", y, "\" y2=\"", y, "\"/>",
                label_at(plot_left - 8, y + 4, "end", cat(top * tick / plot_ticks, unit)));
  }
  return cat(html, marks, "</svg>\n");
}

/// `values_of` gives a replay's value for each of its steps. The axis covers the periods of all replays.
std::string plot_over_time(const std::string& title, const Compared& replays, std::optional<double> top,
                           std::string_view unit,
                           const std::function<std::vector<double>(const ReplayFigures&)>& values_of) {
  auto [from, to] = std::pair{WallTime::max(), WallTime::min()};
  double most = 0;
  for (const auto& [name, figures] : replays) {
    std::tie(from, to) = std::pair{std::min(from, figures->from), std::max(to, figures->to)};
    for (const auto value : values_of(*figures)) most = std::max(most, value);
  }
  top = top.value_or(top_of_axis(most));
  const auto span = std::max<WallTime::duration>(to - from, 1s);
  std::string marks;
  for (std::size_t series = 0; series < replays.size(); ++series) {
    const auto& figures = *replays[series].second;
    const auto values = values_of(figures);
    marks += cat("<polyline class=\"series-", series, "\" points=\"");
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto at =
          figures.from - from + ((figures.to - figures.from) * ((static_cast<double>(i) + 0.5) / ReplayFigures::steps));
      marks += cat(plot_left + (plot_width * (at / span)), ",", height_of(values[i] / *top), " ");
    }
    marks += "\"/>";
  }
  for (int tick = 0; tick <= plot_ticks; ++tick) {
    const auto time = format_time(from + (span * tick / plot_ticks));
    const std::array anchors{"start", "middle", "middle", "middle", "end"};
    marks += label_at(plot_left + (plot_width * tick / plot_ticks), height_of(0) + 20, anchors.at(tick),
                      span > 24h * 4 ? time.substr(0, 10) : cat(time.substr(5, 5), " ", time.substr(11, 5)));
  }
  return plot(title, *top, unit, marks);
}

std::string plot_waits_by_size(const Compared& replays) {
  std::set<std::size_t> sizes;
  double most = 0;
  for (const auto& [name, figures] : replays) {
    for (const auto& [size, waits] : figures->waits_by_size) {
      sizes.insert(size);
      most = std::max(most, waits.mean);
    }
  }
  const auto [unit, seconds] = most > 2 * 3600 ? std::pair{" h", 3600.0} : std::pair{" min", 60.0};
  const auto top = top_of_axis(most / seconds);
  const auto slot = plot_width / static_cast<double>(std::max<std::size_t>(4, sizes.size()));
  const auto width = 0.7 * slot / static_cast<double>(replays.size());
  std::string marks;
  auto left = plot_left;
  for (const auto size : sizes) {
    for (std::size_t series = 0; series < replays.size(); ++series) {
      const auto& by_size = replays[series].second->waits_by_size;
      const auto waits = by_size.contains(size) ? by_size.at(size) : ReplayFigures::Waits{};
      const auto part = waits.mean / seconds / top;
      marks +=
          cat("<rect class=\"series-", series, "\" x=\"", left + (0.15 * slot) + (width * static_cast<double>(series)),
              "\" y=\"", height_of(part), "\" width=\"", width, "\" height=\"", plot_height * part, "\"><title>",
              counted(waits.count, "job"), ": ", duration_text(waits.mean), "</title></rect>");
    }
    marks += label_at(left + (slot / 2), height_of(0) + 20, "middle",
                      size <= 2 ? cat(size) : cat((size / 2) + 1, "–", size));
    left += slot;
  }
  return plot("Mean wait, by pods in the job", top, unit, marks);
}

std::string html_table(const std::vector<Cells>& rows) {
  std::string html = "<table>";
  for (const auto& row : rows) {
    const std::string_view tag = &row == &rows.front() ? "th" : "td";
    html += "<tr>";
    for (const auto& cell : row) html += cat("<", tag, ">", escaped(cell), "</", tag, ">");
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

}  // namespace

std::string html_report(const Compared& replays) {
  const auto& last = *replays.back().second;
  auto html = cat(report_head, "<p>From ", format_time(last.from), " to ", format_time(last.to), ".");
  for (std::size_t series = 0; series < replays.size() && replays.size() > 1; ++series)
    html +=
        cat(" <b class=\"series-", series, "\">", series == 0 ? "━━ " : "╍╍ ", escaped(replays[series].first), "</b>");
  html += "</p>\n<div id=\"figures\">";
  for (const auto& table : figure_tables(replays)) html += html_table(table);
  html += "</div>\n";

  std::set<std::string> resources;
  for (const auto& [title, figures] : replays) {
    for (const auto& [name, values] : figures->use_over_time) resources.insert(name);
  }
  for (const auto& name : resources) {
    html += plot_over_time("Use of " + name, replays, 100, "%", [&](const ReplayFigures& figures) {
      auto percents = figures.use_over_time.contains(name) ? figures.use_over_time.at(name) : std::vector<double>{};
      for (auto& each : percents) each *= 100;
      return percents;
    });
  }
  return cat(html, plot_over_time("Jobs waiting", replays, std::nullopt, "", &ReplayFigures::backlog_over_time),
             plot_waits_by_size(replays), "</html>\n");
}

}  // namespace troupe
