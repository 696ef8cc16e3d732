#include "actors/quota/quota.hpp"
#include "runtime/actor.hpp"
#include "runtime/log.hpp"
#include "runtime/work_queue.hpp"

namespace troupe {
namespace {

/// Labels each ElasticQuotaProfile with its tree id, and creates or updates the root ElasticQuota of that tree.
class ProfileController {
 public:
  using Handle = ProfileControllerActor;

  ProfileController(Handle::pointer self, ControllerContext context) : self_{self}, context_{std::move(context)} {}

  Handle::behavior_type behavior() {
    return {
        [this](const ProfileUpdates& updates) {
          const auto before = std::exchange(reports_, {});
          for (const auto& report : updates.profiles) {
            const auto key = key_of(report.profile);
            reports_[key] = report;
            if (const auto known = before.find(key); known == before.end() || known->second != report)
              keys_.add(key, now());
          }
          work();
        },
        [this](Tick) { work(); },
    };
  }

 private:
  Instant now() const { return self_->clock().now(); }

  /// One write at a time: once the watch shows it, a new report triggers the next.
  static std::optional<ObjectCall> next_call(const ProfileReport& report) {
    if (report.profile->tree.empty()) {
      auto labelled = *report.profile;
      labelled.tree = labelled.tree_id();
      return ObjectCall{ObjectCall::Verb::patch, Shared<QuotaProfile>{std::move(labelled)}, report.profile};
    }
    if (!report.current) return ObjectCall{ObjectCall::Verb::create, report.wanted};
    if ((*report.current)->spec == report.wanted->spec) return std::nullopt;
    return ObjectCall{ObjectCall::Verb::patch, report.wanted, *report.current};
  }

  void work() {
    while (const auto key = keys_.take(now())) {
      const auto found = reports_.find(*key);
      auto call = found == reports_.end() ? std::nullopt : next_call(found->second);
      if (!call) {
        keys_.done(*key, now());
        continue;
      }
      const bool creates = call->verb == ObjectCall::Verb::create;
      call_cluster(self_, context_.cluster, std::move(*call),
                   [this, creates, profile = found->second.profile](const ObjectReply& reply) {
                     settle(profile, creates, reply);
                     work();
                   });
    }
    alarm_.set(self_, keys_.next_due());
  }

  void settle(const Shared<QuotaProfile>& profile, bool creates, const ObjectReply& reply) {
    const auto key = key_of(profile);
    // AlreadyExists needs no retry: the watch has yet to deliver the quota.
    if (reply.outcome == ObjectReply::Outcome::done || (creates && reply.outcome == ObjectReply::Outcome::conflict)) {
      keys_.done(key, now());
      return;
    }
    keys_.retry(key, now());
    if (reply.outcome != ObjectReply::Outcome::failed) return;
    const auto note = cat("cannot ", creates ? "create" : "update", " the quota ", profile->quota, ": ", reply.error);
    if (keys_.failures(key) == 1) log::warn("ElasticQuotaProfile ", key, ": ", note);
    self_->send(context_.recorder, RecordEvents{{{creates ? &event::create_quota_failed : &event::update_quota_failed,
                                                  profile, std::string{"troupe"}, note}}});
  }

  Handle::pointer self_;
  ControllerContext context_;
  std::map<std::string, ProfileReport> reports_;
  WorkQueue<std::string> keys_{{.first = 500ms, .most = 10s}};
  Alarm alarm_;
};

}  // namespace

ProfileControllerActor spawn_profile_controller(caf::actor_system& system, const ControllerContext& context) {
  return spawn_state<ProfileController>(system, context);
}

}  // namespace troupe
