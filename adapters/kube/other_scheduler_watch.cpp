#include "adapters/kube/other_scheduler_watch.hpp"

#include "adapters/codec/field.hpp"
#include "runtime/log.hpp"

namespace troupe {

void OtherSchedulerWatch::set_on(bool on) {
  if (std::exchange(on_, on) == on) return;
  known_ = !on;
  holds_lease_ = narrowed_ = false;
  refusals_.end();
  due_ = on ? Instant::min() : never;
}

void OtherSchedulerWatch::pod_changed(const Pod& pod, bool removed) {
  if (pod.ns != rival_.usual_namespace && pod.ns != "kube-system") return;
  const bool is_rival = pod.labels->get("app") == rival_.app || pod.labels->get("koord-app") == rival_.app;
  if (is_rival && !removed && !pod.node.empty() && !pod.finished) {
    pods_[pod.full_name()] = pod.lingers_from;
  } else {
    pods_.erase(pod.full_name());
  }
}

std::string OtherSchedulerWatch::sign_of_life(Instant now) const {
  if (!on_) return {};
  if (holds_lease_) return "holds its Lease";
  for (const auto& [name, stuck_from] : pods_) {
    if (environment_.date(now) < stuck_from) return "runs as the pod " + name;
  }
  return {};
}

std::optional<Call> OtherSchedulerWatch::next_call(Instant) {
  due_ = never;
  const auto path = collection_path("coordination.k8s.io/v1", "leases", narrowed_ ? rival_.usual_namespace : "");
  return Call{{.path = cat(path, narrowed_ ? "/" : "?fieldSelector=metadata.name%3D", rival_.lease)},
              [this](const HttpReply& reply, Instant now) {
                on_reply(reply, now);
                return Flow::stop;
              }};
}

void OtherSchedulerWatch::on_reply(const HttpReply& reply, Instant now) {
  if (const auto held = is_held(reply, now)) {
    holds_lease_ = *held;
    known_ = true;
  }
  const bool is_refused = !reply.ok() && !is_transient(reply);
  if (std::exchange(narrowed_, false)) {
    if (is_refused && !std::exchange(known_, true)) {
      log::warn("cannot read the Lease ", rival_.lease,
                ", so only its pods can show that scheduler to be running: ", describe_failure(reply));
    }
  } else if (is_refused) {
    // RBAC may allow only `get`. Fall back to that only if the refusal persists: a restarting API server briefly
    // forbids everything, and a `get` would miss a Lease in another namespace.
    narrowed_ = refusals_.add(now);
  } else {
    refusals_.end();
  }
  due_ = now + (narrowed_ ? 0s : std::max<Duration>(known_ ? poll_every : 1s, reply.retry_after));
}

std::optional<bool> OtherSchedulerWatch::is_held(const HttpReply& reply, Instant now) {
  if (narrowed_ && says_not_found(reply)) return false;
  JsonParser parser;
  const auto body = reply.ok() ? parser.parse(reply.body) : std::nullopt;
  if (!body) return std::nullopt;
  bool held = false;
  const auto read = [&](const Field& lease) {
    const auto spec = lease["spec"];
    held |= sightings_[lease["metadata"]["namespace"].text()].is_live(
        spec["holderIdentity"].view(), spec["renewTime"].time().value_or(WallTime{}),
        std::chrono::seconds{spec["leaseDurationSeconds"].int32()}, now, environment_.date(now));
  };
  try {
    narrowed_ ? read(*body) : (*body)["items"].for_each(read);
    return held;
  } catch (const FieldError&) {
    return std::nullopt;
  }
}

}  // namespace troupe
