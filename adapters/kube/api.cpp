#include "adapters/kube/api.hpp"

#include <nlohmann/json.hpp>

#include "core/model/names.hpp"
#include "runtime/log.hpp"

namespace troupe {

std::string collection_path(std::string_view api_version, std::string_view plural, std::string_view ns) {
  return cat(api_version == "v1" ? "/api/" : "/apis/", api_version, ns.empty() ? "" : "/namespaces/", url_escaped(ns),
             "/", plural);
}

std::string object_path(Kind kind, std::string_view ns, std::string_view name) {
  const auto& info = info_of(kind);
  return cat(collection_path(info.api_version, info.plural, ns), "/", url_escaped(name));
}

nlohmann::json delete_options(std::string_view uid, bool is_dry_run) {
  nlohmann::json options{{"preconditions", {{"uid", uid}}}};
  // With a body, the server does not read the query.
  if (is_dry_run) options["dryRun"] = {"All"};
  return options;
}

HttpRequest delete_request(std::string path, std::string_view uid, bool is_dry_run) {
  auto options = delete_options(uid, is_dry_run);
  options.update({{"apiVersion", "v1"}, {"kind", "DeleteOptions"}});
  return {.method = "DELETE", .path = std::move(path), .body = to_body(options)};
}

ApiError ApiError::of(const HttpReply& reply) {
  ApiError status{text_in(reply, "", "reason"), text_in(reply, "", "message")};
  if (status.message.empty()) status.message = truncated(trimmed(reply.body), 200);
  return status;
}

std::string describe_failure(const HttpReply& reply) {
  if (reply.status == 0) return reply.error;
  const auto [reason, message] = ApiError::of(reply);
  auto text = cat("HTTP ", reply.status, reason.empty() ? "" : " ", reason,
                  message.empty() || message == reason ? "" : cat(": ", truncated(message, 2000)));
  return reply.status == 401 ? text + " (the API server does not accept the credentials)" : text;
}

bool is_stopped_by_webhook(const HttpReply& reply) {
  const auto message = ApiError::of(reply).message;
  return message.find("failed calling webhook") != std::string::npos || message.starts_with("admission webhook");
}

bool says_not_found(const HttpReply& reply) { return reply.status == 404 && ApiError::of(reply).reason == "NotFound"; }

std::string text_in(const HttpReply& reply, std::string_view section, std::string_view key) {
  JsonParser parser;
  const auto root = parser.parse(reply.body);
  try {
    return root ? (section.empty() ? *root : (*root)[section])[key].text() : "";
  } catch (const FieldError&) {
    return {};
  }
}

std::string to_body(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string to_ordered_body(const nlohmann::ordered_json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void FailureLog::note(std::string_view what, const HttpReply& reply, Instant now) {
  if (now < quiet_until_) return;
  quiet_until_ = now + 5s;
  log::warn("cannot ", what, ": ", describe_failure(reply));
}

std::optional<std::int32_t> kubernetes_version_in(const HttpReply& reply) {
  return reply.ok() ? parse_kubernetes_version(cat(text_in(reply, "", "major"), ".", text_in(reply, "", "minor")))
                    : std::nullopt;
}

HttpRequest lift_queue_gate_request(const Pod& pod) {
  const nlohmann::json gate{{"name", annotation::queue_gate}, {"$patch", "delete"}};
  return {.method = "PATCH",
          .path = pod_path(pod),
          .body = to_body(
              {{"metadata", {{"uid", pod.uid}}}, {"spec", {{"schedulingGates", nlohmann::json::array({gate})}}}}),
          .content_type = strategic_merge_patch};
}

}  // namespace troupe
