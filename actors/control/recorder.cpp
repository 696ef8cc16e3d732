#include "actors/control/control.hpp"
#include "core/events/event_series.hpp"
#include "runtime/actor.hpp"

namespace troupe {
namespace {

constexpr std::size_t events_per_write = 256;

/// Buffers events, and sends them to the cluster adapter one batch at a time.
class Recorder {
 public:
  using Handle = RecorderActor;

  Recorder(Handle::pointer self, Environment* environment, ClusterActor cluster)
      : self_{self},
        environment_{*environment},
        cluster_{std::move(cluster)},
        dropped_{environment->metrics.counter("troupe_events_dropped_total",
                                              "Events dropped because too many were waiting.")} {
    dropped_();
  }

  Handle::behavior_type behavior() {
    return {
        [this](RecordEvents& batch) {
          const auto now = self_->clock().now();
          const auto date = environment_.date(now);
          for (auto& event : batch.events) book_.record(std::move(event), now, date);
          write();
        },
        [this](Tick) {
          book_.sweep(self_->clock().now());
          write();
        },
    };
  }

 private:
  void write() {
    dropped_().Increment(static_cast<double>(book_.take_dropped()));
    if (book_.has_series() && environment_.housekeeping) alarm_.set(self_, self_->clock().now() + 1min);
    if (writing_) return;
    auto writes = book_.take(events_per_write);
    if (writes.empty()) return;
    writing_ = true;
    const auto go_on = [this] {
      writing_ = false;
      write();
    };
    self_->request(cluster_, caf::infinite, WriteEvents{std::move(writes)}).then(go_on, [go_on](const caf::error&) {
      go_on();
    });
  }

  Handle::pointer self_;
  Environment& environment_;
  ClusterActor cluster_;
  EventSeries book_;
  CounterMetric dropped_;
  bool writing_ = false;
  Alarm alarm_;
};

}  // namespace

RecorderActor spawn_recorder(caf::actor_system& system, Environment& environment, const ClusterActor& cluster) {
  return spawn_state<Recorder>(system, &environment, cluster);
}

}  // namespace troupe
