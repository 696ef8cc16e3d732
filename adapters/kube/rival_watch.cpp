#include "adapters/kube/rival_watch.hpp"

namespace troupe {

void RivalWatch::set_on(bool on) {
  if (std::exchange(on_, on) == on) return;
  known_ = !on;
  alive_ = false;
  due_ = on ? Instant::min() : never;
}

std::optional<Call> RivalWatch::next_call(Instant) {
  due_ = never;
  const auto path = collection_path("coordination.k8s.io/v1", "leases", narrowed_ ? usual_namespace_ : "");
  return Call{{.path = cat(path, narrowed_ ? "/" : "?fieldSelector=metadata.name%3D", lease_)},
              [this](const HttpReply& reply, Instant now) {
                const bool narrows = reply.status == 403 && !std::exchange(narrowed_, true);
                due_ = narrows ? now : now + poll_every;
                if (narrows || is_transient(reply)) return Flow::stop;
                JsonParser parser;
                const auto body = reply.ok() ? parser.parse(reply.body) : std::nullopt;
                known_ = true;
                alive_ = false;
                try {
                  if (body && narrowed_) alive_ = is_live(*body, now);
                  if (body) (*body)["items"].for_each([&](const Field& lease) { alive_ |= is_live(lease, now); });
                } catch (const FieldError&) {
                  alive_ = false;
                }
                return Flow::stop;
              }};
}

bool RivalWatch::is_live(const Field& lease, Instant now) {
  const auto spec = lease["spec"];
  return sightings_[lease["metadata"]["namespace"].text()].is_live(
      spec["holderIdentity"].view(), spec["renewTime"].time().value_or(WallTime{}),
      std::chrono::seconds{spec["leaseDurationSeconds"].int32()}, now, environment_.date(now));
}

}  // namespace troupe
