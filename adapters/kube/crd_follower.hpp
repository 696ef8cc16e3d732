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
  /// The references must outlive the follower. Registers its request lanes with `pump`.
  CrdFollower(const Controllers& controllers, const Environment& environment, RequestSender& pump,
              std::deque<Reflector>& reflectors, ObjectCache& cache);

  void start();
  void stop();

  /// Acts on the replies that have come.
  void review(Instant now);

  /// Call for each pod change in the cache.
  void pod_changed(const Pod& pod, bool removed, Instant now);
  /// Whether it knows which kinds to follow.
  bool is_current() const;

 private:
  struct Feature {
    /// The feature is on while the API server serves these kinds. The rest of `kinds` are optional.
    KindSet needs;
    KindSet kinds;
    bool yields;
    /// For log messages: the project that owns the feature, and its name in `--controllers`.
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
