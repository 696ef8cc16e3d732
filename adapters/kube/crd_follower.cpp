#include "adapters/kube/crd_follower.hpp"

#include "runtime/log.hpp"

namespace troupe {

CrdFollower::CrdFollower(const Controllers& controllers, const Environment& environment, CallPump& pump,
                         std::deque<Reflector>& reflectors, ObjectCache& cache)
    : controllers_{controllers},
      pump_{pump},
      reflectors_{reflectors},
      cache_{cache},
      features_{{{bit_of(Kind::queue) | bit_of(Kind::pod_group),
                  queue_kinds & ~bit_of(Kind::co_group),
                  controllers.queues_yield,
                  "Volcano's scheduler holds its Lease, so troupe leaves queues and pod groups to it; "
                  "--controllers='*,queues' overrides this",
                  {environment, "volcano-system", "volcano"}},
                 {bit_of(Kind::quota),
                  quota_kinds,
                  controllers.quota_yields,
                  "Koordinator's scheduler holds its Lease, so troupe leaves elastic quotas to it; "
                  "--controllers='*,quota' overrides this",
                  {environment, "koordinator-system", "koord-scheduler"}}}} {
  pump.add_lane(discovery_, LaneKind::read, 5);
  for (auto& feature : features_) pump.add_lane(feature.rival, LaneKind::read, 1);
}

void CrdFollower::start() {
  served_ = bit_of(Kind::priority_class);
  for (const auto& [kind, is_on] : {std::pair{Kind::pod_group, controllers_.queues},
                                    {Kind::co_group, controllers_.queues},
                                    {Kind::command, controllers_.queues && controllers_.commands},
                                    {Kind::quota, controllers_.quota},
                                    {Kind::quota_profile, controllers_.quota}}) {
    if (!is_on) continue;
    const auto group = info_of(kind).api_version;
    discovery_.follow(std::string{group}, [this, group](const std::vector<std::string>& resources) {
      for (const auto& info : all_kinds()) {
        if (info.api_version == group)
          served_ = std::ranges::count(resources, info.plural) > 0 ? served_ | bit_of(info.kind)
                                                                   : served_ & ~bit_of(info.kind);
      }
    });
  }
  review();
}

void CrdFollower::stop() {
  pump_.cancel_calls_of(discovery_);
  discovery_.clear();
  for (auto& feature : features_) {
    pump_.cancel_calls_of(feature.rival);
    feature.rival.set_on(false);
  }
}

void CrdFollower::review() {
  auto present = served_;
  auto wanted = served_;
  for (auto& feature : features_) {
    const bool is_installed = (served_ & feature.needs) == feature.needs;
    if (!is_installed) pump_.cancel_calls_of(feature.rival);
    feature.rival.set_on(is_installed && feature.yields);
    if (!std::exchange(feature.stands_back, feature.rival.is_alive()) && feature.stands_back)
      log::warn(feature.warning);
    if (!is_installed) present &= ~feature.kinds;
    if (!is_installed || feature.stands_back || !feature.rival.is_known()) wanted &= ~feature.kinds;
  }
  follow(present, wanted);
}

void CrdFollower::follow(KindSet present, KindSet wanted) {
  auto& hidden = cache_.hidden;
  hidden.absent = custom_kinds & ~present;
  for (auto& reflector : reflectors_) {
    const auto bit = bit_of(reflector.kind());
    if ((bit & custom_kinds) == 0) continue;
    const bool is_wanted = (wanted & bit) != 0;
    if (!is_wanted || !reflector.is_on()) hidden.kinds = (hidden.kinds & ~bit) | (is_wanted ? 0 : present & bit);
    if (is_wanted == reflector.is_on()) continue;
    const auto& info = info_of(reflector.kind());
    log::info(is_wanted ? "following " : "no longer following ", info.plural, " of ", info.api_version);
    pump_.cancel_calls_of(reflector);
    is_wanted ? reflector.start() : reflector.stop();
    cache_.replace(reflector.kind(), {});
  }
}

void CrdFollower::ask_for_crds_of(const Pod& pod, Instant now) {
  const auto& says = *pod.membership;
  for (const auto& [kind, is_needed] : {std::pair{Kind::pod_group, !says.group.empty() || !says.queue.empty()},
                                        {Kind::co_group, !says.co_group.empty()},
                                        {Kind::quota, pod.labels->contains(quota_key::name)}}) {
    if (is_needed && (cache_.hidden.absent & bit_of(kind)) != 0)
      discovery_.hurry(std::string{info_of(kind).api_version}, now);
  }
}

bool CrdFollower::is_current() const {
  return discovery_.is_current() &&
         std::ranges::all_of(features_, [](const Feature& each) { return each.rival.is_known(); });
}

}  // namespace troupe
