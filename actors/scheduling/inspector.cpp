#include "actors/scheduling/scheduling.hpp"
#include "core/placement/profile.hpp"
#include "messages/scheduling.hpp"
#include "runtime/actor.hpp"

namespace troupe {
namespace {

/// A replica costs memory and CPU, so it is dropped when nobody has asked for this long.
constexpr Duration replica_life = 60s;

/// Answers inquiries from its own ledger replica, so that they never delay scheduling.
class Inspector {
 public:
  using Handle = InspectorActor;

  Inspector(Handle::pointer self, const SchedulingContext& context, DispatcherActor dispatcher)
      : self_{self}, dispatcher_{std::move(dispatcher)}, profiles_{context.options.config} {}

  Handle::behavior_type behavior() {
    return {
        [this](Inquiry& inquiry) {
          if (expires_ == never) self_->send(dispatcher_, FollowLog{LogListener{self_}});
          expires_ = self_->clock().now() + replica_life;
          alarm_.set(self_, expires_);
          auto promise = self_->make_response_promise<std::string>();
          waiting_.emplace_back(std::move(inquiry), promise);
          answer();
          return promise;
        },
        [this](const LogUpdate& update) {
          if (expires_ != never && update.span.from == 0) ledger_.emplace(profiles_.rules());
          if (ledger_) ledger_->apply(update.span);
          answer();
        },
        [this](Tick) {
          if (self_->clock().now() >= expires_) {
            self_->send(dispatcher_, FollowLog{});
            expires_ = never;
            ledger_.reset();
          }
          alarm_.set(self_, expires_);
        },
    };
  }

 private:
  void answer() {
    if (!ledger_) return;
    for (auto& [inquiry, promise] : std::exchange(waiting_, {})) promise.deliver(inquiry.answer(*ledger_, profiles_));
  }

  Handle::pointer self_;
  DispatcherActor dispatcher_;
  Profiles profiles_;
  std::optional<Ledger> ledger_;
  std::vector<std::pair<Inquiry, caf::typed_response_promise<std::string>>> waiting_;
  /// `never` while it does not follow the log.
  Instant expires_ = never;
  Alarm alarm_;
};

}  // namespace

InspectorActor spawn_inspector(caf::actor_system& system, const SchedulingContext& context,
                               const DispatcherActor& dispatcher) {
  return spawn_state<Inspector>(system, context, dispatcher);
}

}  // namespace troupe
