#include "tests/faults/api_server.hpp"

#include <absl/strings/str_split.h>

#include "adapters/kube/api.hpp"

namespace troupe::test {
namespace {

/// Small, so that faults strike between pages.
constexpr std::size_t page_size = 16;

HttpReply success(const Json& body) { return {.status = 200, .body = body.dump()}; }

HttpReply discover(const std::string& api_version) {
  Json list;
  for (const auto& kind : kind_infos) {
    if (kind.api_version == api_version) list["resources"].push_back({{"name", kind.plural}});
  }
  return list.is_null() ? status_reply(404, "NotFound") : success(list);
}

/// A strategic merge patch joins conditions by their type.
void join_conditions(const Json& object, Json& patch) {
  if (!patch["status"].contains("conditions")) return;
  auto& conditions = patch["status"]["conditions"];
  for (const auto& kept : object.value("/status/conditions"_json_pointer, Json::array())) {
    if (kept["type"] != conditions[0]["type"]) conditions.push_back(kept);
  }
}

/// And consumers by their UID.
Json joined_consumers(Json consumers, const Json& patch) {
  for (const auto& each : patch) {
    const auto known = std::ranges::find_if(consumers, [&](const Json& old) { return old["uid"] == each["uid"]; });
    if (each.contains("$patch") && known != consumers.end())
      consumers.erase(known);
    else if (!each.contains("$patch") && known == consumers.end())
      consumers.push_back(each);
  }
  return consumers;
}

}  // namespace

HttpReply status_reply(int code, std::string_view reason, std::string_view message) {
  return {.status = code, .body = Json{{"code", code}, {"reason", reason}, {"message", message}}.dump()};
}

ApiServer::Target ApiServer::Target::of(const std::string& path) {
  const std::pair<std::string, std::string> halves = absl::StrSplit(path, '?');
  std::deque<std::string> steps = absl::StrSplit(halves.first, '/', absl::SkipEmpty{});
  const auto next = [&] {
    if (steps.empty()) return std::string{};
    auto step = steps.front();
    steps.pop_front();
    return step;
  };
  Target target;
  if (next() == "apis") target.api_version = next() + "/";
  target.api_version += next();
  if (steps.size() > 2 && steps.front() == "namespaces") steps.erase(steps.begin(), steps.begin() + 2);
  for (auto* field : {&target.plural, &target.name, &target.part}) *field = next();
  for (const auto pair : absl::StrSplit(halves.second, '&', absl::SkipEmpty{}))
    target.query.insert(std::pair<std::string, std::string>{absl::StrSplit(pair, '=')});
  for (const auto& kind : kind_infos) {
    if (kind.api_version == target.api_version && kind.plural == target.plural) target.kind = &kind;
  }
  return target;
}

HttpReply ApiServer::answer(const HttpRequest& request) {
  const auto target = Target::of(request.path);
  if (target.plural.empty()) return discover(target.api_version);
  if (target.plural == "events") return success({});
  if (target.plural == "selfsubjectaccessreviews") return success({{"status", {{"allowed", true}}}});
  if (!target.kind && request.method != "GET") return write_lease(request);
  if (!target.kind && target.name.empty()) return success({{"items", Json::array()}});
  if (!target.kind)
    return text_at(lease_, "/metadata/name") != target.name ? status_reply(404, "NotFound") : success(lease_);

  const auto kind = target.kind->kind;
  if (target.name.empty() && request.method == "GET") return list(target);
  if (target.name.empty()) {
    const auto object = Json::parse(request.body);
    if (all(kind).contains(name_in(object))) return status_reply(409, "AlreadyExists");
    create(kind, object);
    return success(all(kind).at(name_in(object)));
  }
  const auto found = all(kind).find(target.name);
  if (found == all(kind).end()) return status_reply(404, "NotFound");
  return request.method == "GET" ? success(found->second) : write(request, target, found->second);
}

HttpReply ApiServer::list(const Target& target) {
  std::size_t listing = listings_.size();
  std::size_t start = 0;
  if (const auto token = target.query.find("continue"); token != target.query.end()) {
    listing = std::stoul(token->second);
    start = std::stoul(token->second.substr(token->second.find('-') + 1));
  } else {
    auto& items = listings_.emplace_back(Listing{version_}).items;
    for (const auto& [name, object] : all(target.kind->kind)) items.push_back(object);
  }
  const auto& [version, items] = listings_.at(listing);
  const auto page = std::span{items}.subspan(start, std::min(page_size, items.size() - start));
  const auto more = start + page.size() < items.size() ? cat(listing, "-", start + page.size()) : "";
  return success({{"metadata", {{"resourceVersion", cat(version)}, {"continue", more}}},
                  {"items", std::vector<Json>(page.begin(), page.end())}});
}

HttpReply ApiServer::write_lease(const HttpRequest& request) {
  auto lease = Json::parse(request.body);
  if (text_at(lease, "/metadata/resourceVersion") != text_at(lease_, "/metadata/resourceVersion"))
    return status_reply(409, "Conflict");
  lease["metadata"]["resourceVersion"] = cat(++version_);
  return success(lease_ = lease);
}

HttpReply ApiServer::write(const HttpRequest& request, const Target& target, Json object) {
  auto body = Json::parse(request.body);
  const auto differs = [&](const char* given, const char* stored) {
    return !text_at(body, given).empty() && text_at(body, given) != text_at(object, stored);
  };
  const bool is_another = differs("/metadata/uid", "/metadata/uid") || differs("/preconditions/uid", "/metadata/uid") ||
                          differs("/deleteOptions/preconditions/uid", "/metadata/uid");
  if (differs("/metadata/resourceVersion", "/metadata/resourceVersion") ||
      differs("/preconditions/resourceVersion", "/metadata/resourceVersion"))
    return status_reply(409, "Conflict");
  if (is_another)
    return request.method == "PATCH" ? status_reply(422, "Invalid", "metadata.uid: field is immutable")
                                     : status_reply(409, "Conflict");
  if (target.part == "binding") return bind(std::move(object), body);
  if (target.kind->kind == Kind::resource_claim) return write_claim(request, std::move(object), body);
  const bool is_pod = target.kind->kind == Kind::pod;
  if (request.method != "PATCH" && guards && is_guarded(object)) return status_reply(422, "Invalid", "it is guarded");
  if (body.contains("dryRun") || body.contains("/deleteOptions/dryRun"_json_pointer)) return success({});
  if (is_pod && (request.method != "PATCH" || text_at(body, "/status/conditions/0/type") == "DisruptionTarget"))
    on_eviction(object, request.method != "PATCH");
  if (request.method != "PATCH") return end(target.kind->kind, std::move(object));
  if (request.content_type == strategic_merge_patch) join_conditions(object, body);
  object.merge_patch(body);
  return success(store(target.kind->kind, std::move(object)));
}

HttpReply ApiServer::write_claim(const HttpRequest& request, Json claim, const Json& body) {
  if (request.method == "DELETE") {
    if (claim["metadata"].contains("finalizers")) return status_reply(422, "Invalid", "it would stay terminating");
    remove(Kind::resource_claim, name_in(claim));
    return success(claim);
  }
  if (request.path.ends_with("/status")) {
    auto status = body["status"];
    if (status.value("allocation", Json{}).is_object() && claim.contains("/status/allocation"_json_pointer))
      return status_reply(422, "Invalid", "status.allocation: field is immutable");
    if (status["reservedFor"].is_array())
      status["reservedFor"] = joined_consumers(list_at(claim, "/status/reservedFor"), status["reservedFor"]);
    claim["status"].merge_patch(status);
  } else if (body["metadata"].contains("finalizers")) {
    claim["metadata"]["finalizers"] = body["metadata"]["finalizers"];
  } else {
    claim["metadata"].erase("finalizers");
  }
  auto reply = success(store(Kind::resource_claim, std::move(claim)));
  on_claim();
  return reply;
}

HttpReply ApiServer::bind(Json pod, const Json& binding) {
  if (pod["spec"].contains("nodeName") || pod["metadata"].contains("deletionTimestamp"))
    return status_reply(409, "Conflict");
  pod["spec"]["nodeName"] = binding["target"]["name"];
  Json patch{
      {"status",
       {{"conditions",
         Json::array({{{"type", "PodScheduled"}, {"status", "True"}, {"lastTransitionTime", format_time(date)}}})}}}};
  if (binding["metadata"].contains("annotations"))
    patch["metadata"]["annotations"] = binding["metadata"]["annotations"];
  join_conditions(pod, patch);
  pod.merge_patch(patch);
  on_bind(store(Kind::pod, std::move(pod)));
  return success({});
}

HttpReply ApiServer::end(Kind kind, Json object) {
  if (kind == Kind::pod && object["spec"].contains("nodeName")) {
    object["metadata"].emplace("deletionTimestamp", format_time(date));
    store(kind, std::move(object));
  } else {
    remove(kind, name_in(object));
  }
  return success({});
}

void ApiServer::create(Kind kind, Json object) {
  remove(kind, name_in(object));
  object["metadata"].update({{"uid", cat("uid-", version_)}, {"creationTimestamp", format_time(date)}});
  if (info_of(kind).namespaced) object["metadata"].emplace("namespace", "default");
  store(kind, std::move(object));
}

void ApiServer::patch(Kind kind, const std::string& name, const Json& change) {
  if (!all(kind).contains(name)) return;
  auto object = all(kind).at(name);
  object.merge_patch(change);
  store(kind, std::move(object));
}

void ApiServer::remove(Kind kind, const std::string& name) {
  auto entry = objects_.at(static_cast<std::size_t>(kind)).extract(name);
  if (!entry) return;
  entry.mapped()["metadata"]["resourceVersion"] = cat(++version_);
  history_.at(static_cast<std::size_t>(kind))
      .push_back({version_, name, {}, Json{{"type", "DELETED"}, {"object", entry.mapped()}}.dump() + "\n"});
}

const Json& ApiServer::store(Kind kind, Json object) {
  auto& stored = objects_.at(static_cast<std::size_t>(kind))[name_in(object)];
  if (stored == object) return stored;
  object["metadata"]["resourceVersion"] = cat(++version_);
  const Json event{{"type", stored.is_null() ? "ADDED" : "MODIFIED"}, {"object", object}};
  history_.at(static_cast<std::size_t>(kind)).push_back({version_, name_in(object), object, event.dump() + "\n"});
  return stored = std::move(object);
}

}  // namespace troupe::test
