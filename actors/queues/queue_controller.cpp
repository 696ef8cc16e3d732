#include "actors/queues/queue_gauges.hpp"
#include "actors/queues/queues.hpp"
#include "runtime/actor.hpp"
#include "runtime/log.hpp"
#include "runtime/work_queue.hpp"

namespace troupe {
namespace {

/// Keeps one actor for each Queue, hands them syncs and Commands in order, and retries what fails.
class QueueController {
 public:
  using Handle = QueueControllerActor;

  QueueController(Handle::pointer self, ControllerContext context) : self_{self}, context_{std::move(context)} {
    self_->set_down_handler([this](caf::down_msg& down) {
      for (auto& [name, child] : children_) {
        if (child.actor.address() == down.source) start(name, child, child.restarts + 1);
      }
    });
  }
  QueueController(const QueueController&) = delete;
  QueueController& operator=(const QueueController&) = delete;
  ~QueueController() {
    while (!children_.empty()) stop(std::string{children_.begin()->first});
  }

  Handle::behavior_type behavior() {
    return {
        [this](const QueueUpdates& updates) {
          for (const auto& name : updates.removed) stop(name);
          for (const auto& report : updates.queues) follow(report);
          for (const auto& change : updates.commands) follow(change);
          work();
        },
        [this](Tick) { work(); },
    };
  }

 private:
  /// A Queue's name, and the UID of a Command for it. The UID is empty for a plain sync.
  using Job = std::pair<std::string, std::string>;
  using Result = ObjectReply::Outcome;

  struct Child {
    QueueActor actor;
    unsigned restarts = 0;
    QueueReport report;
    bool busy = false;
    /// Jobs that came due while the actor was busy.
    std::deque<Job> held;
    /// The last sync ran out of retries, so Commands for this Queue and its descendants do not wait for it.
    bool gave_up = false;
    ObjectGauges::GaugeHandle gauges;
  };

  struct Running {
    Shared<Command> command;
    /// The action is done, and only the Command's deletion is left.
    bool acted = false;
  };

  Instant now() const { return self_->clock().now(); }

  void start(const std::string& name, Child& child, unsigned restarts) {
    child.actor = spawn_queue(self_->system(), context_);
    child.restarts = restarts;
    child.busy = false;
    self_->monitor(child.actor);
    context_.environment->actors.add({"queue/" + name, "queue", std::string{queue_controller_name}, restarts,
                                      enrol(caf::actor_cast<caf::actor>(child.actor))});
  }

  void stop(const std::string& name) {
    const auto entry = children_.extract(name);
    if (!entry) return;
    caf::anon_send_exit(entry.mapped().actor, caf::exit_reason::user_shutdown);
    context_.environment->actors.remove("queue/" + name);
    for (const auto& job : entry.mapped().held) again_later(job, {});
  }

  void follow(const QueueReport& report) {
    const auto& name = report.queue->name;
    const auto [entry, is_new] = children_.try_emplace(name);
    auto& child = entry->second;
    if (is_new) start(name, child, 0);
    const auto known = child.report.queue;
    child.report = report;
    child.report.queue = known;
    child.gave_up = false;
    learn(child, report.queue);
    child.gauges = post_queue_gauges(context_.environment->metrics.board(), report);
    context_.environment->use_history.with([&](UseHistory& history) {
      history.note(Kind::queue, report.queue->name, report.used, report.fair, context_.environment->date(now()));
    });
    jobs_.add({name, ""}, now());
  }

  void follow(const ObjectChange& change) {
    commands_.observe(change);
    const auto& command = *as<Command>(change.object);
    if (!change.removed && !command.queue.empty()) return;
    if (const auto running = running_.extract(command.uid)) jobs_.erase({running.mapped().command->queue, command.uid});
  }

  void learn(Child& child, const Shared<Queue>& queue) {
    if (ObjectIdentity::of(queue).precedes(ObjectIdentity::of(child.report.queue))) return;
    const auto before = std::exchange(child.report.queue, queue)->state;
    if (is_shut(before) == is_shut(queue->state) && is_open(before) == is_open(queue->state)) return;
    for (const auto& [name, other] : children_) {
      if (other.report.parent == queue->name) jobs_.add({name, ""}, now());
    }
  }

  QueueState parent_state(const Child& child) const {
    const auto parent = children_.find(child.report.parent);
    return parent == children_.end() ? QueueState::open : parent->second.report.queue->state;
  }

  std::vector<std::string> ancestors_of(const std::string& name) const {
    std::vector<std::string> ancestors;
    for (auto level = children_.find(name); level != children_.end() && !level->second.report.parent.empty();
         level = children_.find(ancestors.back())) {
      ancestors.push_back(level->second.report.parent);
    }
    return ancestors;
  }

  /// A Command waits for an ancestor's close or open to reach its Queue, so that its effect does not depend on timing.
  bool awaits_hierarchy(const std::string& name) const {
    auto levels = ancestors_of(name);
    levels.push_back(name);
    return std::ranges::any_of(levels, [&](const std::string& level) {
      const auto child = children_.find(level);
      return child != children_.end() && !child->second.gave_up &&
             lags_behind_parent(*child->second.report.queue, parent_state(child->second));
    });
  }

  void work() {
    for (const auto& command : commands_.startable([this](const std::string& name) { return ancestors_of(name); })) {
      if (running_.contains(command->uid) || awaits_hierarchy(command->queue)) continue;
      running_[command->uid] = {command};
      jobs_.add({command->queue, command->uid}, now());
    }
    while (const auto job = jobs_.take(now())) run(*job);
    alarm_.set(self_, jobs_.next_due());
  }

  void run(const Job& job) {
    const auto& [name, uid] = job;
    const auto running = running_.find(uid);
    const auto child = children_.find(name);
    if (uid.empty() ? child == children_.end() : running == running_.end()) {
      jobs_.erase(job);
    } else if (!uid.empty() && running->second.acted) {
      remove_command(job, running->second.command);
    } else if (child == children_.end()) {
      look_for_queue(job);
    } else if (child->second.busy) {
      child->second.held.push_back(job);
    } else {
      hand_over(job, child->second,
                uid.empty() ? std::nullopt : std::optional{action_named(running->second.command->action)});
    }
  }

  void hand_over(const Job& job, Child& child, std::optional<QueueAction> action) {
    child.busy = true;
    const auto on_reply = [this, job, action, known = child.report.queue,
                           asked = child.actor](const QueueSynced& reply) {
      const auto found = children_.find(job.first);
      std::deque<Job> held;
      if (found != children_.end()) {
        found->second.busy &= found->second.actor != asked;
        if (reply.queue->uid == found->second.report.queue->uid) learn(found->second, reply.queue);
        held.swap(found->second.held);
      }
      settle(job, known, action.value_or(QueueAction::sync), {reply.outcome, {}, reply.error});
      for (const auto& next : held) run(next);
      work();
    };
    self_->request(child.actor, caf::infinite, SyncQueue{child.report, parent_state(child), action})
        .then(on_reply, [on_reply](const caf::error&) { on_reply({.outcome = Result::unreachable}); });
  }

  /// The watch on Queues may be behind that on Commands.
  void look_for_queue(const Job& job) {
    const Shared<Queue> queue{{.name = job.first}};
    call_cluster(
        self_, context_.cluster, {ObjectCall::Verb::read, queue}, [this, job, queue](const ObjectReply& reply) {
          reply.outcome == Result::done ? again_later(job, 100ms) : settle(job, queue, QueueAction::sync, reply);
          work();
        });
  }

  void settle(const Job& job, const Shared<Queue>& queue, QueueAction action, const ObjectReply& reply) {
    if (reply.outcome == Result::unreachable) {
      again_later(job, 1s);
      return;
    }
    const bool failed = reply.outcome == Result::failed || reply.outcome == Result::conflict;
    if (failed && (context_.max_retries < 0 || std::cmp_less(jobs_.failures(job), context_.max_retries))) {
      jobs_.retry(job, now());
      return;
    }
    if (failed) {
      log::warn("gave up on ", name_of(action), " for queue ", job.first, ": ", reply.error);
      self_->send(context_.recorder, RecordEvents{{failure_event(queue, action, reply.error)}});
    }
    if (const auto child = children_.find(job.first); child != children_.end() && job.second.empty())
      child->second.gave_up = failed;
    jobs_.done(job, now());
    if (const auto running = running_.find(job.second); running != running_.end()) {
      running->second.acted = true;
      jobs_.add(job, now());
    }
  }

  void remove_command(const Job& job, const Shared<Command>& command) {
    call_cluster(self_, context_.cluster, {ObjectCall::Verb::remove, command},
                 [this, job, command](const ObjectReply& reply) {
                   if (reply.outcome == Result::unreachable) {
                     again_later(job, 1s);
                   } else if (reply.outcome == Result::failed) {
                     log::warn("cannot delete the Command ", key_of(command), ": ", reply.error);
                     jobs_.retry(job, now(), 1s);
                   } else {
                     commands_.finish(*command);
                     running_.erase(command->uid);
                     jobs_.erase(job);
                   }
                   work();
                 });
  }

  /// Requeues the job without counting a failure.
  void again_later(const Job& job, Duration delay) { jobs_.postpone(job, now() + delay); }

  Handle::pointer self_;
  ControllerContext context_;
  std::map<std::string, Child> children_;
  PendingCommands commands_;
  /// By UID.
  std::map<std::string, Running> running_;
  WorkQueue<Job> jobs_;
  Alarm alarm_;
};

}  // namespace

QueueControllerActor spawn_queue_controller(caf::actor_system& system, const ControllerContext& context) {
  return spawn_state<QueueController>(system, context);
}

}  // namespace troupe
