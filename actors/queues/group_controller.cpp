#include "actors/queues/queues.hpp"
#include "runtime/actor.hpp"
#include "runtime/log.hpp"
#include "runtime/work_queue.hpp"

namespace troupe {
namespace {

/// Few, so that a status waits here, where a newer one can replace it.
constexpr std::size_t group_writes_in_flight = 8;

/// Writes the phases, counts and conditions that the ledger reports to PodGroups.
class GroupController {
 public:
  using Handle = GroupControllerActor;

  GroupController(Handle::pointer self, ControllerContext context, GroupStatusRule next_status)
      : self_{self}, context_{std::move(context)}, next_status_{next_status} {}

  Handle::behavior_type behavior() {
    return {
        [this](GroupUpdates& updates) {
          for (auto& report : updates.groups) follow(std::move(report));
          work();
        },
        [this](Tick) { work(); },
    };
  }

 private:
  using Key = std::pair<Kind, std::string>;

  Instant now() const { return self_->clock().now(); }

  void follow(GroupReport report) {
    auto& object = report.group.object;
    const Key key{kind_of(object), key_of(object)};
    const auto known = groups_.find(key);
    if (report.group.removed) {
      groups_.erase(key);
      return;
    }
    if (known != groups_.end() && ObjectIdentity::of(object).precedes(ObjectIdentity::of(known->second.group.object)))
      object = known->second.group.object;
    for (const auto& flaw : report.flaws) {
      if (known != groups_.end() && std::ranges::count(known->second.flaws, flaw) > 0) continue;
      record(*event_for(flaw, &event::invalid_group), object, flaw.message);
    }
    // Operators create no pods until they see the phase, so that write goes ahead of the others.
    const bool is_urgent = report.state.phase == GangPhase::inqueue && !as<PodGroup>(object)->status.admitted &&
                           report.state.lack != GangState::Lack::resources && keys_.failures(key) == 0;
    groups_[key] = std::move(report);
    is_urgent ? keys_.wake(key, Instant::min()) : keys_.add(key, now());
  }

  void work() {
    while (in_flight_ < group_writes_in_flight) {
      const auto key = keys_.take(now());
      if (!key) {
        alarm_.set(self_, keys_.next_due());
        return;
      }
      if (!write(*key)) keys_.done(*key, now());
    }
  }

  /// False if there is nothing to write.
  bool write(const Key& key) {
    const auto found = groups_.find(key);
    if (found == groups_.end()) return false;
    const auto object = found->second.group.object;
    auto wanted = *as<PodGroup>(object);
    auto status = next_status_(wanted, found->second.state, context_.environment->date(now()));
    if (status == wanted.status || wanted.spec.unreadable) return false;
    wanted.status = std::move(status);
    ++in_flight_;
    call_cluster(self_, context_.cluster, {ObjectCall::Verb::write_status, object_of(std::move(wanted))},
                 [this, key, object](const ObjectReply& reply) {
                   --in_flight_;
                   settle(key, object, reply);
                   work();
                 });
    return true;
  }

  void settle(const Key& key, const Object& before, const ObjectReply& reply) {
    if (reply.outcome != ObjectReply::Outcome::done && reply.outcome != ObjectReply::Outcome::gone) {
      if (keys_.failures(key) == 3) log::warn("cannot write the status of PodGroup ", key.second, ": ", reply.error);
      keys_.retry(key, now());
      return;
    }
    keys_.done(key, now());
    const auto found = groups_.find(key);
    if (!reply.object || found == groups_.end()) return;
    if (auto& known = found->second.group.object; ObjectIdentity::of(known).precedes(ObjectIdentity::of(*reply.object)))
      known = *reply.object;
    for (const auto& condition : as<PodGroup>(*reply.object)->status.conditions) {
      const bool is_new = std::ranges::count(as<PodGroup>(before)->status.conditions, condition) == 0;
      if (is_new && condition.type == "Unschedulable" && condition.status == "True")
        record(event::gang_unschedulable, before, condition.message);
    }
  }

  void record(const EventType& type, const Object& object, const std::string& note) {
    self_->send(context_.recorder, RecordEvents{{{&type, object, std::string{"troupe"}, note}}});
  }

  Handle::pointer self_;
  ControllerContext context_;
  GroupStatusRule next_status_;
  absl::flat_hash_map<Key, GroupReport> groups_;
  WorkQueue<Key> keys_{{.first = 100ms, .most = 10s}};
  std::size_t in_flight_ = 0;
  Alarm alarm_;
};

}  // namespace

GroupControllerActor spawn_group_controller(caf::actor_system& system, const ControllerContext& context,
                                            GroupStatusRule next_status) {
  return spawn_state<GroupController>(system, context, next_status);
}

}  // namespace troupe
