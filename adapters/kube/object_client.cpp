#include "adapters/kube/object_client.hpp"

#include <nlohmann/json.hpp>

#include "adapters/codec/dialects/dialect_codec.hpp"
#include "adapters/codec/queue_codec.hpp"
#include "adapters/codec/quota_codec.hpp"

namespace troupe {

HttpRequest request_for(const ObjectCall& call) {
  const auto kind = kind_of(call.object);
  const auto [ns, name, uid, version] = ObjectIdentity::of(call.object);
  auto path = object_path(kind, ns, name);
  if (call.verb == ObjectCall::Verb::read) return {.path = std::move(path)};
  if (call.verb == ObjectCall::Verb::remove) return delete_request(std::move(path), uid);
  if (call.verb == ObjectCall::Verb::create)
    return {.method = "POST",
            .path = collection_path(info_of(kind).api_version, info_of(kind).plural, ns),
            .body = to_body(encode_quota(*as<Quota>(call.object)))};
  nlohmann::json patch{{"metadata", {{"uid", uid}}}};
  if (kind == Kind::queue) patch["metadata"]["resourceVersion"] = cat(version);
  if (call.verb == ObjectCall::Verb::patch) {
    patch = quota_patch(call.before.value(), call.object);
    patch["metadata"]["uid"] = uid;
  } else if (call.verb == ObjectCall::Verb::annotate) {
    patch["metadata"]["annotations"] = encode_annotations(*as<Queue>(call.before.value()), *as<Queue>(call.object));
  } else {
    patch["status"] = encode_status(call.object);
    if (kind == Kind::queue || codec_of(kind).has_status_subresource) path += "/status";
  }
  return {.method = "PATCH", .path = std::move(path), .body = to_body(patch), .content_type = merge_patch};
}

ObjectReply read_object_reply(const ObjectCall& call, const HttpReply& reply) {
  using enum ObjectReply::Outcome;
  if (reply.status == 0) return {unreachable, {}, reply.error};
  if (says_not_found(reply) && call.verb != ObjectCall::Verb::create) return {gone};
  if (!reply.ok()) return {reply.status == 409 ? conflict : failed, {}, describe_failure(reply), reply.status == 429};
  if (call.verb == ObjectCall::Verb::remove) return {done};
  JsonParser parser;
  const auto object = parser.parse(reply.body);
  try {
    if (!object) throw FieldError{{}, "not JSON"};
    return {done, Decoder{}.decode(kind_of(call.object), *object, ObjectName::of(*object))};
  } catch (const FieldError& error) {
    return {failed, {}, cat("the reply is unreadable: ", error.what())};
  }
}

void ObjectClient::clear() {
  for (const auto& [call, on_reply] : std::exchange(waiting_, {})) on_reply({ObjectReply::Outcome::unreachable});
}

std::optional<Call> ObjectClient::next_call(Instant) {
  auto next = std::move(waiting_.front());
  waiting_.pop_front();
  auto request = request_for(next.first);
  return Call{std::move(request), [next = std::move(next)](const HttpReply& reply, Instant) {
                next.second(read_object_reply(next.first, reply));
                return Flow::stop;
              }};
}

}  // namespace troupe
