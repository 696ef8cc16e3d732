#include "actors/scheduling/use_metrics.hpp"

namespace troupe {
namespace {

/// The virtual clock cannot be read from outside the actors, so there it is the date of the last change.
WallTime date_for(const Environment& environment, const ResourceSeconds& seconds) {
  return environment.virtual_origin ? seconds.date() : environment.date({});
}

}  // namespace

UseMetrics::UseMetrics(Environment& environment, std::function<Instant()> clock)
    : environment_{environment},
      clock_{std::move(clock)},
      waits_{environment.metrics.histogram("troupe_queue_wait_seconds",
                                           "Time from the creation of a workload's first pod to its start.", {1, 22},
                                           {"queue_name"})} {
  counters_ = environment.metrics.board().post("resource-seconds", [&environment](const ObjectGauges::Sink& sink) {
    environment.resource_seconds.with([&](ResourceSeconds& seconds) {
      seconds.visit(
          date_for(environment, seconds), [&](const auto& account, const std::string& resource, double total) {
            sink("troupe_queue_resource_seconds_total",
                 "Requests of bound pods, in cores, bytes or units, times the seconds for which they were held.",
                 {{"queue_name", account.first}, {"namespace", account.second}, {"resource", resource}}, total);
          });
    });
  });
}

UseMetrics::~UseMetrics() {
  environment_.resource_seconds.with([&](ResourceSeconds& seconds) { seconds.stop(environment_.date(clock_())); });
}

void UseMetrics::follow(UseMeter& meter, WallTime now) {
  if (meter.has_changes())
    environment_.resource_seconds.with([&](ResourceSeconds& seconds) { meter.report(seconds, now); });
}

void UseMetrics::started(const std::string& queue, WallTime::duration wait) {
  waits_(queue).Observe(std::max(0.0, std::chrono::duration<double>{wait}.count()));
}

}  // namespace troupe
