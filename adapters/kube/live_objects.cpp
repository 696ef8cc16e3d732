#include "adapters/kube/live_objects.hpp"

#include <condition_variable>

#include "adapters/codec/snapshot_format.hpp"
#include "adapters/kube/api.hpp"
#include "adapters/kube/api_session.hpp"
#include "adapters/kube/curl_transport.hpp"

namespace troupe {
namespace {

/// One kind's watch, passed on line by line.
struct Relay {
  Kind kind;
  std::string version;
  std::string unfinished;

  HttpRequest request() const {
    const auto& info = info_of(kind);
    return {.path = cat(collection_path(info.api_version, info.plural),
                        "?watch=1&allowWatchBookmarks=true&timeoutSeconds=600&resourceVersion=", url_escaped(version)),
            .timeout = 615s,
            .stream = true};
  }

  /// False if the watcher has ended the watch.
  bool pass_on(std::string_view part, JsonParser& parser, const ObjectSource::Watcher& watcher) {
    std::string_view rest = unfinished.append(part);
    for (auto end = rest.find('\n'); end != std::string_view::npos;
         rest.remove_prefix(end + 1), end = rest.find('\n')) {
      const auto event = parser.parse(rest.substr(0, end));
      if (!event) throw std::runtime_error{"a watch event is not JSON"};
      const auto type = (*event)["type"].view();
      if (type == "ERROR") throw std::runtime_error{(*event)["object"]["message"].text()};
      version = (*event)["object"]["metadata"]["resourceVersion"].view();
      if (type != "BOOKMARK" && !watcher.on_change(kind, type, (*event)["object"].json())) return false;
    }
    unfinished.erase(0, unfinished.size() - rest.size());
    return true;
  }
};

/// Whether it could. The server may lack the kind, and RBAC refuses even such a one.
bool visit_if_allowed(ApiSession& api, const KindInfo& info, const std::function<void(const Field&)>& visit) {
  try {
    return api.visit(info.api_version, info.plural, visit).has_value();
  } catch (const ListForbidden&) {
    return false;
  }
}

}  // namespace

void LiveObjects::list(Kind kind, const std::function<void(const Field&)>& visit) {
  ApiSession api{connection_};
  if (info_of(kind).feature != Feature::devices) {
    api.visit(info_of(kind).api_version, info_of(kind).plural, visit);
    return;
  }
  bool is_listed = false;
  for_each_kind(versions_of(kind),
                [&](Kind each) { is_listed = is_listed || visit_if_allowed(api, info_of(each), visit); });
}

void LiveObjects::list_claim_templates(const std::function<void(const Field&)>& visit) {
  ApiSession api{connection_};
  visit_if_allowed(api, claim_template_info, visit);
}

void LiveObjects::watch(const Watcher& watcher) {
  std::vector<Relay> relays;
  bool is_wanted = true;
  for (const auto& from : watcher.from) {
    auto& relay = relays.emplace_back(from.first, from.second);
    if (!relay.version.empty() || !is_wanted) continue;
    const auto add = [&](const Field& object) {
      is_wanted = is_wanted && watcher.on_change(relay.kind, "ADDED", object.json());
    };
    relay.version =
        ApiSession{connection_}.visit(info_of(relay.kind).api_version, info_of(relay.kind).plural, add).value_or("");
  }

  std::mutex mutex;
  std::condition_variable replied;
  bool has_replies = false;
  const auto transport = make_curl_transport(connection_, [&] {
    const std::scoped_lock lock{mutex};
    has_replies = true;
    replied.notify_one();
  });
  for (std::size_t i = 0; i < relays.size(); ++i) transport->start(i, relays[i].request());
  JsonParser parser;
  while (is_wanted && watcher.is_wanted()) {
    if (std::unique_lock lock{mutex}; !replied.wait_for(lock, 250ms, [&] { return std::exchange(has_replies, false); }))
      continue;
    for (const auto& reply : transport->take()) {
      auto& relay = relays.at(reply.id);
      if (!reply.ok()) throw std::runtime_error{describe_failure(reply)};
      is_wanted = is_wanted && relay.pass_on(reply.body, parser, watcher);
      if (reply.partial) continue;
      relay.unfinished.clear();
      transport->start(reply.id, relay.request());
    }
  }
}

}  // namespace troupe
