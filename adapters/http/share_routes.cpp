#include <ranges>

#include "adapters/codec/view_codec.hpp"
#include "adapters/http/listing.hpp"

// Queues and quotas.

namespace troupe {
namespace {

/// As its viewer may see it.
struct VisibleShare {
  ShareRow row;
  /// Its own jobs and those of all below it.
  std::size_t waiting = 0;
  std::size_t running = 0;

  nlohmann::ordered_json encode() const {
    auto item = encode_share_row(row);
    item["jobs"] = {{"waiting", waiting}, {"running", running}};
    return item;
  }
};

/// Those that the viewer may read, or has jobs in.
std::vector<VisibleShare> visible_shares(Listing& list, Kind kind) {
  const bool is_queue = kind == Kind::queue;
  absl::flat_hash_map<std::string_view, std::pair<std::size_t, std::size_t>> jobs;
  for (const auto& job : list.view.jobs) {
    if (job.state == RunState::finished || !list.disclosure.sees(job.ns)) continue;
    auto& [waiting, running] = jobs[is_queue ? job.queue : job.quota];
    ++(job.state == RunState::running ? running : waiting);
  }
  std::vector<VisibleShare> shares;
  absl::flat_hash_map<std::string_view, std::size_t> places;
  for (const auto& row : is_queue ? list.view.queues : list.view.quotas) {
    const bool may_read = is_queue ? current_viewer().sees_all_queues : list.disclosure.sees(row.ns);
    if (!may_read && !jobs.contains(row.name)) continue;
    VisibleShare share{row, jobs[row.name].first, jobs[row.name].second};
    const auto parent = places.find(row.parent);
    if (parent == places.end()) share.row.parent.clear();
    share.row.depth = parent == places.end() ? 0 : shares[parent->second].row.depth + 1;
    if (!may_read) share.row.ns.clear();
    places[row.name] = shares.size();
    shares.push_back(std::move(share));
  }
  for (const auto& share : std::views::reverse(shares)) {
    if (share.row.parent.empty()) continue;
    auto& parent = shares[places.at(share.row.parent)];
    parent.waiting += share.waiting;
    parent.running += share.running;
  }
  return shares;
}

nlohmann::ordered_json list_shares(Listing& list, const std::vector<VisibleShare>& shares) {
  std::vector<const VisibleShare*> rows;
  for (const auto& share : shares) {
    if (list.finds({share.row.name, share.row.ns})) rows.push_back(&share);
  }
  return list.page_of<VisibleShare>(
      std::move(rows), shares.size(),
      {{"tree"},
       Listing::by<VisibleShare>("name", [](const VisibleShare& share) { return std::tie(share.row.name); }),
       Listing::by<VisibleShare>("waiting", &VisibleShare::waiting)},
      std::mem_fn(&VisibleShare::encode));
}

std::vector<std::string> children_of(const std::string& name, const std::vector<VisibleShare>& shares) {
  constexpr std::size_t most = 500;
  std::vector<std::string> names;
  for (const auto& share : shares) {
    if (share.row.parent == name && names.size() < most) names.push_back(share.row.name);
  }
  return names;
}

}  // namespace

void add_share_routes(httplib::Server& server, Environment& environment, const std::shared_ptr<ViewCache>& views) {
  for (const auto kind : {Kind::queue, Kind::quota}) {
    const std::string noun = kind == Kind::queue ? "queue" : "quota";
    server.Get(cat("/api/v1/", noun, "s"), [kind, views](HttpIn request, HttpOut response) {
      Listing list{request, *views};
      list.reply(list_shares(list, visible_shares(list, kind)), response);
    });
    server.Get(cat("/api/v1/", noun, "s/(.+)"), [&environment, kind, noun, views](HttpIn request, HttpOut response) {
      Listing list{request, *views};
      const std::string name = request.matches[1];
      const auto shares = visible_shares(list, kind);
      const auto found = std::ranges::find_if(shares, [&](const VisibleShare& each) { return each.row.name == name; });
      if (found == shares.end()) {
        refuse(response, 404, cat("there is no ", noun, " ", name, " that you may see"));
        return;
      }
      const auto series = environment.use_history.with([&](const UseHistory& all) { return all.of(kind, name); });
      auto reply = found->encode();
      reply.update({{"children", children_of(name, shares)}, {"history", encode_use_history(found->row, series)}});
      list.reply(std::move(reply), response);
    });
  }
}

}  // namespace troupe
