#include "actors/queues/queues.hpp"
#include "runtime/actor.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

/// Reconciles one Queue's state and status. It handles one request at a time, and leaves backoff to the controller.
class QueueKeeper {
 public:
  using Handle = QueueActor;

  QueueKeeper(Handle::pointer self, ControllerContext context) : self_{self}, context_{std::move(context)} {}

  QueueKeeper(const QueueKeeper&) = delete;
  QueueKeeper& operator=(const QueueKeeper&) = delete;
  // CAF sends no error for a dropped promise, so the requester would wait for ever.
  ~QueueKeeper() {
    if (promise_.pending()) promise_.deliver(QueueSynced{.outcome = ObjectReply::Outcome::unreachable});
  }

  Handle::behavior_type behavior() {
    return {[this](SyncQueue& request) {
      request_ = std::move(request);
      auto promise = promise_ = self_->make_response_promise<QueueSynced>();
      const auto& report = request_.report;
      if (!ObjectIdentity::of(report.queue).precedes(ObjectIdentity::of(queue_))) queue_ = report.queue;
      if (std::exchange(fault_, report.fault) != report.fault && !fault_.empty())
        record({&event::invalid_queue, queue_, std::string{"troupe"}, fault_});
      const auto known = std::exchange(flaws_, report.queue->flaws);
      for (const auto& flaw : flaws_) {
        if (std::ranges::count(known, flaw) == 0)
          record({event_for(flaw, &event::invalid_queue), queue_, std::string{"troupe"}, flaw.message});
      }
      conflicts_ = 0;
      request_.action ? call({ObjectCall::Verb::read, queue_}) : go_on();
      return promise;
    }};
  }

 private:
  void go_on() {
    auto action = request_.action.value_or(QueueAction::sync);
    if (const auto refusal = refusal_of(action, *queue_, request_.parent); !refusal.empty()) {
      record(failure_event(queue_, std::exchange(action, QueueAction::sync), refusal));
      request_.action.reset();
    }
    auto write = next_write(*queue_, request_.report.usage, request_.parent, action);
    if (!write && action != QueueAction::sync) {
      request_.action.reset();
      write = next_write(*queue_, request_.report.usage, request_.parent, QueueAction::sync);
    }
    if (!write) write = decayed_use_write(*queue_, request_.report.decayed_use);
    if (!write) {
      promise_.deliver(QueueSynced{queue_});
      return;
    }
    auto& allocated = write->wanted.usage.allocated;
    for (const auto& [name, amount] : queue_->usage.allocated) {
      if (!allocated.contains(name)) allocated[name] = 0;
    }
    call({write->annotates ? ObjectCall::Verb::annotate : ObjectCall::Verb::write_status, Shared<Queue>{write->wanted},
          queue_},
         write->completes);
  }

  void call(ObjectCall request, QueueAction completes = QueueAction::sync) {
    const bool writes = request.verb != ObjectCall::Verb::read;
    call_cluster(self_, context_.cluster, std::move(request), [this, writes, completes](const ObjectReply& reply) {
      constexpr int most_conflicts = 3;
      if (reply.outcome == ObjectReply::Outcome::conflict && ++conflicts_ <= most_conflicts) {
        call({ObjectCall::Verb::read, queue_});
      } else if (reply.outcome == ObjectReply::Outcome::done) {
        adopt(std::get<Shared<Queue>>(*reply.object), writes, completes);
      } else {
        promise_.deliver(QueueSynced{queue_, reply.outcome, reply.error});
      }
    });
  }

  void adopt(const Shared<Queue>& latest, bool was_written, QueueAction completes) {
    // A webhook or an older CRD may drop what was written, and writing it again would never end.
    if (was_written && latest->version == queue_->version) {
      promise_.deliver(
          QueueSynced{queue_, ObjectReply::Outcome::failed, "the API server did not keep what was written"});
      return;
    }
    queue_ = latest;
    if (completes != QueueAction::sync) {
      log::info("queue ", queue_->name, " is now ", name_of(queue_->state));
      record(success_event(queue_, completes));
    }
    go_on();
  }

  void record(Event event) { self_->send(context_.recorder, RecordEvents{{std::move(event)}}); }

  Handle::pointer self_;
  ControllerContext context_;
  Shared<Queue> queue_;
  std::string fault_;
  std::vector<Flaw> flaws_;
  SyncQueue request_;
  caf::typed_response_promise<QueueSynced> promise_;
  int conflicts_ = 0;
};

}  // namespace

QueueActor spawn_queue(caf::actor_system& system, const ControllerContext& context) {
  return spawn_state<QueueKeeper>(system, context);
}

}  // namespace troupe
