#pragma once

#include <nlohmann/json.hpp>

#include "adapters/http/disclosure.hpp"
#include "adapters/http/routes.hpp"
#include "core/explain/cluster_view.hpp"

// What the routes that list things share: one view of the cluster, and search, sorting and paging.

namespace troupe {

/// Gives all requests the same view for a hundred times as long as it took to make, so that however many pages are
/// open, they take a hundredth of the binder's time.
class ViewCache {
 public:
  struct Entry {
    ClusterView view;
    std::chrono::steady_clock::duration life{};
    std::chrono::steady_clock::time_point made_at;
  };

  ViewCache(const Backend& backend, Environment& environment, Forecasts forecasts)
      : backend_{backend}, environment_{environment}, forecasts_{std::move(forecasts)} {}

  std::shared_ptr<const Entry> get();

 private:
  const Backend& backend_;
  Environment& environment_;
  Forecasts forecasts_;
  std::mutex making_;
  Guarded<std::shared_ptr<const Entry>> latest_;
};

/// One request for a list. Throws InputError for a bad parameter.
class Listing {
  // First, since `view` and `disclosure` point into it.
  std::shared_ptr<const ViewCache::Entry> entry_;

 public:
  template <class Row>
  struct Order {
    std::string_view key;
    /// Null for the order that the rows came in.
    std::function<bool(const Row&, const Row&)> less;
  };

  Listing(HttpIn request, ViewCache& views);

  /// Empty if it is not given.
  std::string parameter(const char* name) const { return request_.get_param_value(name); }
  /// The same, and one of `known` if it is given.
  std::string choice(const char* name, std::span<const std::string_view> known) const;
  /// Whether the search finds one of the texts.
  bool finds(std::initializer_list<std::string_view> texts) const;

  template <class Row, class Key>
  static Order<Row> by(std::string_view name, Key key) {
    return {name, [key](const Row& a, const Row& b) { return std::invoke(key, a) < std::invoke(key, b); }};
  }

  /// The first of `orders` is the default. `total` counts what the viewer may see, before filters.
  template <class Row, class Encode>
  nlohmann::ordered_json page_of(std::vector<const Row*> rows, std::size_t total,
                                 std::initializer_list<Order<Row>> orders, Encode encode) {
    std::vector<std::string_view> keys;
    for (const auto& each : orders) keys.push_back(each.key);
    if (const auto& less = std::data(orders)[place_of_sort_key(keys)].less)
      std::ranges::stable_sort(rows, [&](const Row* a, const Row* b) { return less(*a, *b); });
    if (parameter("sort").starts_with('-')) std::ranges::reverse(rows);
    nlohmann::ordered_json page{{"total", total},
                                {"matched", rows.size()},
                                {"offset", offset_},
                                {"limit", limit_},
                                {"items", nlohmann::ordered_json::array()}};
    for (auto i = offset_; i < std::min(rows.size(), offset_ + limit_); ++i) page["items"].push_back(encode(*rows[i]));
    return page;
  }

  /// Dates the reply, and takes hidden names out of it.
  void reply(nlohmann::ordered_json body, HttpOut response);

  const ClusterView& view;
  Disclosure disclosure;

 private:
  std::size_t place_of_sort_key(std::span<const std::string_view> keys) const;

  HttpIn request_;
  std::string search_;
  std::size_t offset_;
  std::size_t limit_;
};

/// Whether a filter lets the value pass.
inline bool passes(std::string_view filter, std::string_view value) { return filter.empty() || filter == value; }

void add_job_routes(httplib::Server& server, Environment& environment, const std::shared_ptr<ViewCache>& views);
void add_share_routes(httplib::Server& server, Environment& environment, const std::shared_ptr<ViewCache>& views);
void add_node_route(httplib::Server& server, const std::shared_ptr<ViewCache>& views);

}  // namespace troupe
