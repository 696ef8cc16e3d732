#include "actors/federation/federation.hpp"
#include "core/federation/desired_copy.hpp"
#include "core/federation/replicas.hpp"
#include "runtime/actor.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

/// Short, because propagation to the other member clusters waits for the plan.
constexpr Duration pod_list_timeout = 5s;

/// Plans the replicas of one federated kind from the ready and unschedulable pods in each member cluster.
class ReplicaPlugin {
 public:
  using Handle = PluginActor;

  ReplicaPlugin(Handle::pointer self, Environment* environment) : self_{self}, environment_{*environment} {}

  Handle::behavior_type behavior() {
    return {[this](const PlanRequest& review) {
      auto promise = self_->make_response_promise<PlanResult>();
      survey(review, std::make_shared<Survey>(preference_in(*review.preference), review.target, promise));
      return promise;
    }};
  }

 private:
  struct Survey {
    Preference preference;
    Document target;
    caf::typed_response_promise<PlanResult> promise;
    std::vector<MemberReplicas> contenders;
    PlanResult ruling;
    /// Pod lists in flight, plus one until all have been started.
    int open = 1;
  };

  void survey(const PlanRequest& review, const std::shared_ptr<Survey>& state) {
    const auto& members = review.roll->members;
    const auto names = contenders_for(state->preference, *review.target,
                                      review.space->is_null() ? nullptr : review.space.get(), members);
    const auto is_seen = [&](const std::string& name) { return review.copies.contains(name); };
    state->ruling.is_decided =
        std::ranges::all_of(members, &MemberState::is_known) && std::ranges::all_of(names, is_seen);
    for (const auto& name : state->ruling.is_decided ? names : std::vector<std::string>{}) {
      const auto& copy = review.copies.at(name);
      const auto selector = pods_to_count(*copy);
      if (!selector) {
        state->contenders.push_back(observe_copy(name, *copy, {}, {}));
      } else if (std::ranges::find(members, name, &MemberState::name)->is_doubtful) {
        state->ruling = {.is_decided = false, .needs_recheck = true};
      } else {
        count_pods(name, review.roll->adapters.at(name), copy, *selector, state);
      }
    }
    end_one(*state);
  }

  void count_pods(const std::string& member, const ApiActor& api, const Document& copy, const Selector& selector,
                  const std::shared_ptr<Survey>& state) {
    ++state->open;
    state->ruling.needs_recheck = true;
    ApiCall call{.path = ApiType{"", "v1", "Pod", "pods"}.path(namespace_in(*copy)),
                 .query = {{"labelSelector", selector_text(selector)}, {"resourceVersion", "0"}},
                 .timeout = pod_list_timeout};
    call_api(self_, api, std::move(call), [this, member, copy, state](const ApiReply& reply) {
      if (!reply.ok()) log::debug("cannot list the pods of ", state->preference.key, " in ", member, ": ", reply.error);
      state->ruling.is_decided &= reply.ok();
      state->contenders.push_back(
          observe_copy(member, *copy, items_at(*reply.body, "items"), environment_.date(self_->clock().now())));
      end_one(*state);
    });
  }

  static void end_one(Survey& state) {
    if (--state.open > 0) return;
    if (state.ruling.is_decided && !state.contenders.empty() && fault_in_overrides(*state.target).empty()) {
      if (auto planned = with_plan(*state.target, plan_replicas(state.preference, state.contenders)))
        state.ruling.planned = std::move(*planned);
    }
    state.promise.deliver(state.ruling);
  }

  Handle::pointer self_;
  Environment& environment_;
};

}  // namespace

PluginActor spawn_replica_plugin(caf::actor_system& system, Environment& environment) {
  return spawn_state<ReplicaPlugin>(system, &environment);
}

}  // namespace troupe
