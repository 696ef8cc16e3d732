#include "adapters/kube/crd_follower.hpp"

#include "runtime/log.hpp"

namespace troupe {
namespace {

/// Built-in kinds that are watched only while gangs need them.
constexpr KindSet always_served = bit_of(Kind::priority_class) | bit_of(Kind::job);
/// Their PodGroups name a PriorityClass, and have no priority of their own.
constexpr KindSet need_priority_classes = bit_of(Kind::pod_group) | bit_of(Kind::kai_group) | bit_of(Kind::godel_group);

bool is_controlled(const KindInfo& info, const Controllers& controllers) {
  if (info.feature == Feature::devices) return controllers.pods;
  if (info.feature == Feature::quota) return controllers.quota;
  return controllers.queues && (info.kind != Kind::command || controllers.commands);
}

}  // namespace

CrdFollower::CrdFollower(const Controllers& controllers, const Environment& environment, RequestSender& pump,
                         std::deque<Reflector>& reflectors, ObjectCache& cache)
    : controllers_{controllers},
      pump_{pump},
      reflectors_{reflectors},
      cache_{cache},
      features_{{{queue_usage_kinds,
                  queue_kinds,
                  controllers.queues_yield,
                  "Volcano",
                  "queues",
                  {environment, {"volcano-system", volcano_scheduler, "volcano-scheduler"}}},
                 {bit_of(Kind::quota),
                  quota_kinds,
                  controllers.quota_yields,
                  "Koordinator",
                  "quota",
                  {environment, {"koordinator-system", koordinator_scheduler, koordinator_scheduler}}}}} {
  pump.add_lane(discovery_, LaneKind::read, 5);
  for (auto& feature : features_) pump.add_lane(feature.rival, LaneKind::read, 1);
}

void CrdFollower::start() {
  for_each_kind(custom_kinds & ~always_served, [&](Kind kind) {
    const auto feature = info_of(kind).feature;
    const bool is_idle =
        feature == troupe::Feature::devices || (feature == troupe::Feature::gangs && kind != Kind::co_group);
    if (is_controlled(info_of(kind), controllers_)) discovery_.follow(kind, is_idle);
  });
  discovery_.follow_version();
  follow(0);
}

void CrdFollower::stop() {
  pump_.cancel_calls_of(discovery_);
  discovery_.clear();
  for (auto& feature : features_) {
    pump_.cancel_calls_of(feature.rival);
    feature.rival.set_on(false);
    feature.rival.forget_pods();
  }
}

/// A watched kind is dropped only once its own list fails too, not on discovery alone.
KindSet CrdFollower::served() const {
  auto kinds = discovery_.served() | (controllers_.queues ? always_served : 0);
  for (const auto& reflector : reflectors_) {
    const auto bit = bit_of(reflector.kind());
    if (reflector.is_on() && !reflector.is_missing() && (cache_.access.forbidden & bit) == 0) kinds |= bit;
  }
  for_each_kind(kinds & custom_kinds, [&](Kind kind) {
    if ((kinds & versions_of(kind) & (bit_of(kind) - 1)) != 0) kinds &= ~bit_of(kind);
  });
  return kinds & custom_kinds;
}

void CrdFollower::review(Instant now) {
  auto wanted = served();
  KindSet yielded = 0;
  for (auto& feature : features_) {
    const bool is_installed = (wanted & feature.needs) == feature.needs;
    if (!is_installed) {
      wanted &= ~feature.kinds;
      pump_.cancel_calls_of(feature.rival);
    }
    feature.rival.set_on(is_installed && feature.yields);
    const auto sign = feature.rival.sign_of_life(now);
    if (!sign.empty()) yielded |= feature.kinds;
    if (sign.empty() == ((cache_.access.yielded & feature.kinds) == 0)) continue;
    if (sign.empty()) {
      log::info("troupe no longer stands back for ", feature.owner, "'s scheduler");
    } else {
      log::warn(feature.owner, "'s scheduler ", sign,
                ", so troupe leaves its objects and pods to it; --controllers='*,", feature.name, "' overrides this");
    }
  }
  cache_.access.yielded = yielded;
  cache_.access.kubernetes_version = discovery_.kubernetes_version();
  const auto gangs_with_classes = wanted & need_priority_classes & ~(cache_.access.hidden & ~bit_of(Kind::pod_group));
  wanted = gangs_with_classes != 0 ? wanted | bit_of(Kind::priority_class) : wanted & ~bit_of(Kind::priority_class);
  follow(wanted);
}

void CrdFollower::follow(KindSet wanted) {
  cache_.access.absent = custom_kinds & ~wanted;
  for (auto& reflector : reflectors_) {
    const auto bit = bit_of(reflector.kind());
    const bool is_wanted = (wanted & bit) != 0;
    if ((bit & custom_kinds) == 0 || is_wanted == reflector.is_on()) continue;
    const auto& info = info_of(reflector.kind());
    log::info(is_wanted ? "following " : "no longer following ", info.plural, " of ", info.api_version);
    pump_.cancel_calls_of(reflector);
    reflector.reset(is_wanted);
  }
}

void CrdFollower::pod_changed(const Pod& pod, bool removed, Instant now) {
  for (auto& feature : features_) feature.rival.pod_changed(pod, removed);
  if (removed || !pod.needs_node()) return;
  // A CRD that the pod needs may have been installed since the last poll.
  const auto& says = *pod.membership;
  const auto needed = says.dialect->kinds() | (says.queue.empty() ? 0 : bit_of(Kind::queue)) |
                      (pod.labels->contains(quota_key::name) ? bit_of(Kind::quota) : 0) |
                      (pod.devices->claims.empty() ? 0 : bit_of(Kind::resource_claim)) |
                      (pod.unscheduled->message.starts_with("topology ") ? network_kinds : 0);
  for_each_kind(needed, [&](Kind kind) {
    if ((versions_of(kind) & ~cache_.access.absent) == 0) discovery_.hurry(kind, now);
  });
}

bool CrdFollower::is_current() const {
  return discovery_.is_current() &&
         std::ranges::all_of(features_, [](const Feature& each) { return each.rival.is_known(); });
}

}  // namespace troupe
