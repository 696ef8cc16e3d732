#include "adapters/kube/bind_permission.hpp"

#include "adapters/codec/field.hpp"
#include "adapters/kube/api.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

std::optional<bool> verdict_in(const HttpReply& reply) {
  JsonParser parser;
  const auto review = reply.ok() ? parser.parse(reply.body) : std::nullopt;
  try {
    return review && (*review)["status"]["allowed"] ? std::optional{(*review)["status"]["allowed"].flag()}
                                                    : std::nullopt;
  } catch (const FieldError&) {
    return std::nullopt;
  }
}

}  // namespace

void BindPermission::set_needed(bool needed) {
  if (std::exchange(is_needed_, needed) == needed) return;
  is_awaited_ = needed;
  is_granted_ = true;
  is_asking_ = false;
  due_ = needed ? Instant::min() : never;
}

void BindPermission::recheck(Instant now) {
  if (!is_needed_ || now < fresh_until_ || std::exchange(is_awaited_, true) || is_asking_) return;
  due_ = now;
}

std::optional<Call> BindPermission::next_call(Instant) {
  due_ = never;
  is_asking_ = true;
  const nlohmann::json binding{{"verb", "create"}, {"resource", "pods"}, {"subresource", "binding"}};
  return Call{{.method = "POST",
               .path = collection_path("authorization.k8s.io/v1", "selfsubjectaccessreviews"),
               .body = to_body({{"apiVersion", "authorization.k8s.io/v1"},
                                {"kind", "SelfSubjectAccessReview"},
                                {"spec", {{"resourceAttributes", binding}}}})},
              [this](const HttpReply& reply, Instant now) {
                on_reply(reply, now);
                return Flow::stop;
              }};
}

void BindPermission::on_reply(const HttpReply& reply, Instant now) {
  is_asking_ = false;
  if (is_transient(reply)) {
    due_ = now + std::max<Duration>(1s, reply.retry_after);
    return;
  }
  const bool granted = verdict_in(reply).value_or(is_granted_);
  if (granted && !is_granted_) log::info("troupe may bind pods now");
  if (!granted && is_granted_) log::warn("troupe may not create pods/binding, so it is not ready and evicts nothing");
  is_granted_ = granted;
  is_awaited_ = false;
  fresh_until_ = now + 1s;
  due_ = granted ? never : now + 2s;
}

}  // namespace troupe
