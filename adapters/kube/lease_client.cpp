#include "adapters/kube/lease_client.hpp"

#include <nlohmann/json.hpp>

#include "adapters/kube/api.hpp"

namespace troupe {
namespace {

constexpr std::string_view config_annotation = "troupe/scheduler-config";

HttpRequest lease_request(const LeaseCall& call) {
  const auto collection = collection_path("coordination.k8s.io/v1", "leases", call.ns);
  HttpRequest request{.path = cat(collection, "/", url_escaped(call.name)), .timeout = call.timeout};
  if (!call.write) return request;
  const auto& lease = *call.write;
  nlohmann::json object{
      {"apiVersion", "coordination.k8s.io/v1"}, {"kind", "Lease"}, {"metadata", {{"name", call.name}}}};
  if (lease.stored.empty()) {
    request.method = "POST";
    request.path = collection;
  } else {
    request.method = "PUT";
    object = nlohmann::json::parse(lease.stored);
  }
  object["spec"].update({{"holderIdentity", lease.holder},
                         {"leaseDurationSeconds", lease.duration.count()},
                         {"acquireTime", format_micro_time(lease.acquired)},
                         {"renewTime", format_micro_time(lease.renewed)},
                         {"leaseTransitions", lease.transitions}});
  const std::string key{config_annotation};
  auto& metadata = object["metadata"];
  if (!lease.config.empty()) metadata["annotations"][key] = lease.config;
  if (lease.config.empty() && metadata.contains("annotations")) metadata["annotations"].erase(key);
  request.body = to_body(object);
  return request;
}

LeaseReply read_lease(const HttpReply& reply, bool was_read) {
  if (was_read && reply.status == 404) return {};
  if (!reply.ok()) return {.error = describe_failure(reply)};
  JsonParser parser;
  const auto object = parser.parse(reply.body);
  if (!object) return {.error = "the reply is not JSON"};
  try {
    const auto spec = (*object)["spec"];
    return {Lease{.holder = spec["holderIdentity"].text(),
                  .duration = std::chrono::seconds{spec["leaseDurationSeconds"].int32()},
                  .acquired = spec["acquireTime"].time().value_or(WallTime{}),
                  .renewed = spec["renewTime"].time().value_or(WallTime{}),
                  .transitions = spec["leaseTransitions"].int32(),
                  .stored = reply.body,
                  .config = (*object)["metadata"]["annotations"][config_annotation].text()}};
  } catch (const FieldError& error) {
    return {.error = cat("the reply is not a Lease: ", error.what())};
  }
}

}  // namespace

void LeaseClient::add(const LeaseCall& call, std::function<void(LeaseReply)> on_reply) {
  waiting_.push_back(
      {lease_request(call), [was_read = !call.write, then = std::move(on_reply)](const HttpReply& reply, Instant) {
         then(read_lease(reply, was_read));
         return Flow::stop;
       }});
}

std::optional<Call> LeaseClient::next_call(Instant) {
  auto call = std::move(waiting_.front());
  waiting_.pop_front();
  return call;
}

}  // namespace troupe
