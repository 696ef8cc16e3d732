#include "adapters/http/listing.hpp"

#include <absl/strings/ascii.h>

#include "core/model/errors.hpp"

namespace troupe {
namespace {

constexpr std::size_t default_page_size = 50;
constexpr std::size_t largest_page_size = 500;

std::size_t count_parameter(HttpIn request, const char* name, std::size_t otherwise) {
  const auto text = request.get_param_value(name);
  if (text.empty()) return otherwise;
  const auto count = parse_integer(text).value_or(-1);
  if (count < 0) throw InputError{cat(name, " must be a whole number, 0 or more, and not ", in_quotes(text))};
  return static_cast<std::size_t>(count);
}

std::size_t place_among(std::string_view name, std::string_view given, std::span<const std::string_view> known) {
  const auto found = given.empty() ? known.begin() : std::ranges::find(known, given);
  if (found == known.end())
    throw InputError{cat(name, " must be one of ", join(known, ", "), ", and not ", in_quotes(given))};
  return static_cast<std::size_t>(found - known.begin());
}

}  // namespace

std::shared_ptr<const ViewCache::Entry> ViewCache::get() {
  using Clock = std::chrono::steady_clock;
  const auto asked_at = Clock::now();
  const auto current = [&] {
    return latest_.with(
        [&](const auto& entry) { return entry && asked_at < entry->made_at + entry->life ? entry : nullptr; });
  };
  if (auto entry = current()) return entry;
  const std::scoped_lock lock{making_};
  if (auto entry = current()) return entry;
  // Each of those that queued would otherwise wait as long again.
  if (Clock::now() - asked_at > 5s) throw std::runtime_error{"troupe is too busy to answer"};
  const auto made = std::make_shared<Entry>();
  backend_.ask([made, &environment = environment_, forecasts = forecasts_](Ledger& ledger, const Profiles& profiles) {
    const auto clock = [&] { return present_date(environment); };
    forecasts->with([&](ForecastCache& cache) {
      const auto& forecast = cache.get(ledger, profiles.config(), clock);
      const auto start = Clock::now();
      made->view = ClusterView::of(ledger, profiles, forecast, clock());
      made->made_at = Clock::now();
      made->life = std::min<Clock::duration>(100 * (made->made_at - start), 30s);
    });
    return "";
  });
  latest_.with([&](auto& entry) { entry = made; });
  return made;
}

Listing::Listing(HttpIn request, ViewCache& views)
    : entry_{views.get()},
      view{entry_->view},
      disclosure{current_viewer(), view.namespaces},
      request_{request},
      search_{absl::AsciiStrToLower(std::string{trimmed(request.get_param_value("q"))})},
      offset_{count_parameter(request, "offset", 0)},
      limit_{std::min(largest_page_size, count_parameter(request, "limit", default_page_size))} {}

std::string Listing::choice(const char* name, std::span<const std::string_view> known) const {
  auto given = parameter(name);
  place_among(name, given, known);
  return given;
}

bool Listing::finds(std::initializer_list<std::string_view> texts) const {
  return search_.empty() || std::ranges::any_of(texts, [&](std::string_view text) {
           return !std::ranges::search(text, search_, {}, [](char each) { return absl::ascii_tolower(each); }).empty();
         });
}

std::size_t Listing::place_of_sort_key(std::span<const std::string_view> keys) const {
  const auto given = parameter("sort");
  return place_among("sort", std::string_view{given}.substr(given.starts_with('-') ? 1 : 0), keys);
}

void Listing::reply(nlohmann::ordered_json body, HttpOut response) {
  disclosure.redact(body);
  body.update({{"asOf", format_time(view.at)}, {"refreshAfter", refresh_seconds(entry_->life)}});
  response.set_content(to_ordered_body(body), "application/json");
}

void add_view_routes(httplib::Server& server, const Backend& backend, Environment& environment,
                     const Forecasts& forecasts) {
  const auto views = std::make_shared<ViewCache>(backend, environment, forecasts);
  add_job_routes(server, environment, views);
  add_share_routes(server, environment, views);
  add_node_route(server, views);
}

}  // namespace troupe
