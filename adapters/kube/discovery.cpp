#include "adapters/kube/discovery.hpp"

#include "adapters/codec/field.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

/// The `wanted` kinds that the reply lists. A 404 means none, and any other failure means unknown.
std::optional<KindSet> kinds_in(const HttpReply& reply, KindSet wanted) {
  if (reply.status == 404) return 0;
  JsonParser parser;
  const auto list = reply.ok() ? parser.parse(reply.body) : std::nullopt;
  if (!list) return std::nullopt;
  try {
    KindSet listed = 0;
    (*list)["resources"].for_each([&](const Field& resource) {
      for (const auto& info : kind_infos) listed |= info.plural == resource["name"].view() ? bit_of(info.kind) : 0;
    });
    return listed & wanted;
  } catch (const FieldError&) {
    return std::nullopt;
  }
}

}  // namespace

void Discovery::Group::read(const HttpReply& reply, Instant now) {
  const auto listed = kinds_in(reply, kinds);
  is_hurried = false;
  if (listed) {
    errors.end();
    served |= *listed;
    absent &= ~*listed;
  } else if (reply.status != 0 && errors.add(now)) {
    // Discovery keeps failing, so try to list the kinds. Until that works, the pods that they could limit stay pending.
    served |= kinds & ~absent;
  }
  const auto in_doubt = kinds & ~absent & ~listed.value_or(0);
  const bool is_denied = listed && in_doubt != 0;
  if (is_denied && denials.add(now)) {
    served &= ~in_doubt;
    absent |= in_doubt;
  }
  const bool is_settled = (kinds & ~absent & ~listed.value_or(served)) == 0;
  if (!is_denied || is_settled) denials.end();
  const auto when_settled = is_idle ? idle_poll_every : poll_every;
  due = now + std::max<Duration>(is_settled ? when_settled : 1s, reply.retry_after);
}

void Discovery::follow(Kind kind, bool is_idle) {
  auto& group = groups_[std::string{info_of(kind).api_version}];
  group.kinds |= bit_of(kind);
  group.is_idle &= is_idle;
}

void Discovery::read_version(const HttpReply& reply, Instant now) {
  const auto version = kubernetes_version_in(reply);
  has_asked_version_ |= reply.status != 0;
  version_due_ = now + std::max<Duration>(is_transient(reply) ? 1s : idle_poll_every, reply.retry_after);
  if (version && std::exchange(version_, *version) != *version && version_ > latest_kubernetes_version)
    log::warn("the server is Kubernetes 1.", version_, ", and troupe knows the scheduling of none after 1.",
              latest_kubernetes_version);
}

void Discovery::hurry(Kind kind, Instant now) {
  const auto found = groups_.find(std::string{info_of(kind).api_version});
  if (found == groups_.end()) return;
  auto& group = found->second;
  group.is_idle = false;
  if (group.due == never) return;
  group.is_hurried |= now >= group.asked_at + 500ms;
  group.due = std::min(group.due, group.is_hurried ? now : now + poll_every);
}

bool Discovery::is_current() const {
  return has_asked_version_ && std::ranges::none_of(groups_, [](const auto& entry) {
           const auto& group = entry.second;
           return group.is_hurried || group.kinds != (group.served | group.absent);
         });
}

KindSet Discovery::served() const {
  KindSet kinds = 0;
  for (const auto& [name, group] : groups_) kinds |= group.served;
  return kinds;
}

Instant Discovery::next_due() const {
  auto due = version_due_;
  for (const auto& [name, group] : groups_) due = std::min(due, group.due);
  return due;
}

std::optional<Call> Discovery::next_call(Instant now) {
  if (version_due_ == next_due()) {
    version_due_ = never;
    return Call{{.path = "/version"}, [this](const HttpReply& reply, Instant at) {
                  read_version(reply, at);
                  return Flow::stop;
                }};
  }
  auto& [name, group] = *std::ranges::min_element(groups_, {}, [](const auto& entry) { return entry.second.due; });
  group.due = never;
  group.asked_at = now;
  return Call{{.path = "/apis/" + name}, [polled = &group](const HttpReply& reply, Instant at) {
                polled->read(reply, at);
                return Flow::stop;
              }};
}

}  // namespace troupe
