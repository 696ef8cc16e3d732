#pragma once

#include <deque>

#include "adapters/kube/call_pump.hpp"
#include "adapters/kube/discovery.hpp"
#include "adapters/kube/reflector.hpp"
#include "adapters/kube/rival_watch.hpp"
#include "core/config/config.hpp"

namespace troupe {

/// Starts and stops the reflectors of custom kinds as their CRDs come and go, and as the schedulers that troupe
/// replaces take and leave their Leases.
class CrdFollower {
 public:
  /// The references must outlive it. It adds its lanes to the pump.
  CrdFollower(const Controllers& controllers, const Environment& environment, CallPump& pump,
              std::deque<Reflector>& reflectors, ObjectCache& cache);

  void start();
  void stop();

  /// Acts on the replies that have come.
  void review();

  /// A CRD that the pod needs may have been installed since the last poll.
  void ask_for_crds_of(const Pod& pod, Instant now);

  /// Whether it knows which kinds to follow.
  bool is_current() const;

 private:
  struct Feature {
    /// It is on while the server has these. The others of `kinds` may then come and go.
    KindSet needs;
    KindSet kinds;
    bool yields;
    std::string_view warning;
    RivalWatch rival;
    bool stands_back = false;
  };

  void follow(KindSet present, KindSet wanted);

  Controllers controllers_;
  CallPump& pump_;
  std::deque<Reflector>& reflectors_;
  ObjectCache& cache_;
  Discovery discovery_;
  std::array<Feature, 2> features_;
  /// The custom kinds that the server has.
  KindSet served_ = 0;
};

}  // namespace troupe
