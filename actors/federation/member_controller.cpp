#include <absl/strings/ascii.h>

#include "actors/federation/federation.hpp"
#include "core/model/errors.hpp"
#include "runtime/child.hpp"
#include "runtime/log.hpp"
#include "runtime/work_queue.hpp"

namespace troupe {
namespace {

constexpr Duration probe_every = 10s;
constexpr Duration probe_timeout = 3s;

constexpr EventType health_unknown{"Warning", "RetrievingClusterHealthFailed", "Probing"};
constexpr EventType malformed_member{"Warning", "MalformedClusterConfig", "Probing"};

/// Keeps one adapter for each KubeFedCluster, probes its health, and writes its status.
class MemberController {
 public:
  using Handle = MemberControllerActor;

  MemberController(Handle::pointer self, FederationContext context, MemberListListener listener)
      : self_{self}, context_{std::move(context)}, listener_{std::move(listener)} {
    self_->set_down_handler([this](caf::down_msg& down) {
      for (auto& [key, member] : members_) {
        if (!member.adapter || !member.adapter->is(down.source)) continue;
        member.adapter.reset();
        member.access.reset();
        ++member.restarts;
        probes_.wake(key, now() + 1s);
      }
    });
    const auto& ns = context_.options.ns;
    self_->send(context_.host, WatchObjects{cluster_watch, ObjectListener{self_}, kubefed::clusters.path(ns)});
    self_->send(context_.host,
                WatchObjects{secret_watch, ObjectListener{self_}, ApiType{"", "v1", "Secret", "secrets"}.path(ns)});
  }

  Handle::behavior_type behavior() {
    return {
        [this](const ObjectEvents& events) {
          (events.watch == cluster_watch ? clusters_ : secrets_).apply(events);
          if (!clusters_.is_listed() || !secrets_.is_listed()) return;
          std::erase_if(members_, [&](const auto& entry) { return !clusters_.find(entry.first); });
          for (const auto& [key, cluster] : clusters_.all()) follow(key, *cluster);
          publish();
          work();
        },
        [this](Tick) { work(); },
    };
  }

 private:
  static constexpr std::uint64_t cluster_watch = 0;
  static constexpr std::uint64_t secret_watch = 1;

  struct Member {
    explicit Member(const Tree& cluster) : health{cluster} {}

    MemberHealth health;
    /// If `fault` is set, there is no adapter, and `access` may be absent too.
    std::optional<MemberAccess> access;
    std::string fault;
    std::optional<Child<ApiActor>> adapter;
    unsigned restarts = 0;
  };

  Instant now() const { return self_->clock().now(); }

  void follow(const std::string& key, const Tree& cluster) {
    auto& member = members_.try_emplace(key, cluster).first->second;
    const auto* secret = secrets_.find(cat(context_.options.ns, "/", text_at(cluster, "spec", "secretRef", "name")));
    std::optional<MemberAccess> access;
    try {
      access = MemberAccess::of(cluster, secret ? secret->get() : nullptr);
      if (member.access == access) return;
      member.adapter.reset();
      const auto name = name_in(cluster);
      member.adapter.emplace(
          self_, *context_.environment,
          ActorInfo{"member/" + name, "cluster-adapter", std::string{member_controller_name}, member.restarts},
          context_.options.spawn_member(self_->system(), name, *access));
      member.fault.clear();
    } catch (const InputError& error) {
      member.adapter.reset();
      member.access = access;
      if (std::exchange(member.fault, error.what()) == member.fault) return;
    }
    member.access = access;
    probes_.wake(key, now());
  }

  void work() {
    while (const auto key = probes_.take(now())) {
      if (!members_.contains(*key)) {
        probes_.erase(*key);
        continue;
      }
      follow(*key, **clusters_.find(*key));
      const auto& member = members_.at(*key);
      member.adapter ? probe(*key, member.adapter->handle())
                     : settle(*key, {}, {Probe::Outcome::malformed, member.fault});
    }
    alarm_.set(self_, probes_.next_due());
  }

  void probe(const std::string& key, const ApiActor& api) {
    const auto end = [this, key, api](const Probe& result) {
      settle(key, api, result);
      work();
    };
    call_api(self_, api, {.path = {"healthz"}, .timeout = probe_timeout, .is_probe = true},
             [this, api, end](const ApiReply& reply) {
               if (!reply.ok() || !reply.body->is_string() ||
                   absl::AsciiStrToLower(reply.body->get<std::string>()) != "ok") {
                 end({reply.ok() ? Probe::Outcome::not_ready : Probe::Outcome::unreachable, reply.error});
                 return;
               }
               call_api(self_, api, {.path = {"version"}, .timeout = probe_timeout, .is_probe = true},
                        [end](const ApiReply& version) {
                          end({.version = std::string{truncated(text_at(*version.body, "gitVersion"), 100)}});
                        });
             });
  }

  void settle(const std::string& key, const ApiActor& asked, const Probe& result) {
    probes_.done(key, now());
    const auto found = members_.find(key);
    // Ignore the result if the adapter has been replaced: the new one has its own probe queued.
    if (found == members_.end() || asked != (found->second.adapter ? found->second.adapter->handle() : ApiActor{}))
      return;
    probes_.wake(key, now() + probe_every);
    const auto& cluster = **clusters_.find(key);
    auto& health = found->second.health;
    const auto before = health.state_of(cluster);
    const Tree patch{{"metadata", {{"uid", part(cluster, "metadata", "uid")}}},
                     {"status", health.note(result, context_.environment->date(now()))}};
    if (const auto state = health.state_of(cluster); state.is_ready != before.is_ready || !before.is_known)
      state.is_ready ? log::info("member ", state.name, " is ready")
                     : log::warn("member ", state.name, " is not ready: ", result.cause);
    if (!result.cause.empty())
      self_->send(context_.recorder,
                  RecordEvents{{event_on(
                      cluster, result.outcome == Probe::Outcome::malformed ? malformed_member : health_unknown,
                      result.cause)}});
    call_api(self_, context_.host,
             {.method = "PATCH", .path = kubefed::clusters.path_of(key, "status"), .body = patch, .is_probe = true},
             [key](const ApiReply& reply) {
               if (!reply.ok() && reply.status != 404)
                 log::warn("cannot write the status of member ", key, ": ", reply.error);
             });
    publish();
  }

  void publish() {
    MemberList roll;
    for (const auto& [key, member] : members_) {
      const auto& state = roll.members.emplace_back(member.health.state_of(**clusters_.find(key)));
      if (member.adapter) roll.adapters[state.name] = member.adapter->handle();
    }
    if (published_ && published_->members == roll.members && published_->adapters == roll.adapters) return;
    published_ = roll;
    self_->send(listener_, std::move(roll));
  }

  Handle::pointer self_;
  FederationContext context_;
  MemberListListener listener_;
  Store clusters_;
  Store secrets_;
  /// By the KubeFedCluster's key.
  std::map<std::string, Member> members_;
  std::optional<MemberList> published_;
  WorkQueue<std::string> probes_;
  Alarm alarm_;
};

}  // namespace

MemberControllerActor spawn_member_controller(caf::actor_system& system, const FederationContext& context,
                                              const MemberListListener& listener) {
  return spawn_state<MemberController>(system, context, listener);
}

}  // namespace troupe
