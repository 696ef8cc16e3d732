#include "core/election/heartbeat_tracker.hpp"

namespace troupe {
namespace {

constexpr std::string_view keeper_label = "app.kubernetes.io/managed-by";
constexpr std::string_view role_label = "app.kubernetes.io/component";

}  // namespace

Tree scheduler_object(const std::string& name, bool is_worker) {
  return {{"apiVersion", scheduler_objects.api_version()},
          {"kind", scheduler_objects.kind},
          {"metadata",
           {{"name", name}, {"labels", {{keeper_label, "troupe"}, {role_label, is_worker ? "worker" : "scheduler"}}}}}};
}

bool is_kept_by_troupe(const Tree& scheduler) {
  return part(scheduler, "metadata", "labels", keeper_label) == "troupe";
}

HeartbeatTracker::Count HeartbeatTracker::count(const Store& schedulers, const std::string& own_name, Instant now,
                                                WallTime date) {
  std::erase_if(sightings_, [&](const auto& entry) { return !schedulers.find(entry.first); });
  Count count;
  for (const auto& [name, object] : schedulers.all()) {
    if (name == own_name) continue;
    auto& sighting = sightings_[name];
    if (const auto version = text_at(*object, "metadata", "resourceVersion");
        std::exchange(sighting.version, version) != version)
      sighting.changed_at = now;
    const auto renewed = parse_time(text_at(*object, "status", "lastUpdateTime")).value_or(WallTime{});
    const bool is_alive = sighting.renewals.is_live(name, renewed, lifetime, now, date);
    if (!is_kept_by_troupe(*object)) {
      if (is_alive) count.stranger = name;
    } else if (now >= sighting.changed_at + lifetime) {
      count.dead.push_back(object);
    } else if (is_alive && part(*object, "metadata", "labels", role_label) != "worker") {
      count.members.insert(name);
    }
  }
  return count;
}

}  // namespace troupe
