#pragma once

#include <deque>

#include "adapters/kube/discovery.hpp"
#include "adapters/kube/other_scheduler_watch.hpp"
#include "adapters/kube/reflector.hpp"
#include "adapters/kube/request_sender.hpp"
#include "core/config/config.hpp"

namespace troupe {

/// Starts and stops the reflectors of custom kinds as their CRDs come and go, and tells the cache which of them belong
/// to a scheduler that is still running.
class CrdFollower {
 public:
  /// The references must outlive it. It adds its lanes to the pump.
  CrdFollower(const Controllers& controllers, const Environment& environment, RequestSender& pump,
              std::deque<Reflector>& reflectors, ObjectCache& cache);

  void start();
  void stop();

  /// Acts on the replies that have come.
  void review(Instant now);

  /// From the cache.
  void pod_changed(const Pod& pod, bool removed, Instant now);
  /// Whether it knows which kinds to follow.
  bool is_current() const;

 private:
  struct Feature {
    /// It is on while the server has these. The others of `kinds` may then come and go.
    KindSet needs;
    KindSet kinds;
    bool yields;
    /// For the log: whose it is, and its name in `--controllers`.
    std::string_view owner;
    std::string_view name;
    OtherSchedulerWatch rival;
  };

  KindSet served() const;
  void follow(KindSet wanted);

  Controllers controllers_;
  RequestSender& pump_;
  std::deque<Reflector>& reflectors_;
  ObjectCache& cache_;
  Discovery discovery_;
  std::array<Feature, 2> features_;
};

}  // namespace troupe
