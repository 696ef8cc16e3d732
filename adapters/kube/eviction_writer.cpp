#include "adapters/kube/eviction_writer.hpp"

#include <ranges>

#include <nlohmann/json.hpp>

namespace troupe {
namespace {

HttpRequest mark_request(const Eviction& eviction, WallTime date) {
  nlohmann::json condition{{"type", "DisruptionTarget"},
                           {"status", "True"},
                           {"reason", "PreemptionByScheduler"},
                           {"message", eviction.message},
                           {"lastTransitionTime", format_time(date)}};
  if (eviction.victim->generation > 0) condition["observedGeneration"] = eviction.victim->generation;
  return {.method = "PATCH",
          .path = pod_path(*eviction.victim) + "/status",
          .body = to_body({{"metadata", {{"uid", eviction.victim->uid}}},
                           {"status", {{"conditions", nlohmann::json::array({condition})}}}}),
          .content_type = strategic_merge_patch};
}

HttpRequest eviction_request(const Pod& victim, bool is_dry_run) {
  return {.method = "POST",
          .path = pod_path(victim) + "/eviction",
          .body = to_body({{"apiVersion", "policy/v1"},
                           {"kind", "Eviction"},
                           {"metadata", {{"name", victim.name}, {"namespace", victim.ns}}},
                           {"deleteOptions", delete_options(victim.uid, is_dry_run)}})};
}

using Step = OpenPlan::Step;

bool takes_part(const Eviction& eviction, Step step) {
  // The Eviction API sets a condition of its own.
  if (step == Step::mark || step == Step::remove) return !eviction.asks;
  return step == Step::dry_run || eviction.asks;
}

HttpRequest request_for(const Eviction& eviction, Step step, WallTime date) {
  const auto& victim = *eviction.victim;
  if (step == Step::mark) return mark_request(eviction, date);
  return eviction.asks ? eviction_request(victim, step == Step::dry_run)
                       : delete_request(pod_path(victim), victim.uid, step == Step::dry_run);
}

/// If the pod was recreated, the patch fails with 422 on `metadata.uid`, and the delete with 409.
bool says_gone(const HttpReply& reply, Step step) {
  return says_not_found(reply) ||
         (step == Step::mark
              ? reply.status == 422 && ApiError::of(reply).message.find("metadata.uid") != std::string::npos
              : reply.status == 409);
}

}  // namespace

EvictionWriter::EvictionWriter(OpenEvictions& open, const ObjectCache& cache, const Environment& environment,
                               Instant now)
    : open_{open}, cache_{cache}, environment_{environment} {
  for (const auto& [number, plan] : open_.plans) {
    if (plan.step == Step::await_permission) unreleased_.push_back(number);
    for (const auto& uid : plan.left) queue_.add({number, uid}, now);
  }
}

void EvictionWriter::add(EvictionPlan plan) {
  auto& open = open_.plans[unreleased_.emplace_back(++open_.last_plan)];
  for (auto& eviction : plan) {
    auto uid = eviction.victim->uid;
    open.evictions.emplace(std::move(uid), std::move(eviction));
  }
}

void EvictionWriter::release(bool may_bind, Instant now) {
  for (const auto number : std::exchange(unreleased_, {})) {
    if (may_bind) {
      advance(number, now);
    } else {
      call_off(number, std::string{open_.plans.at(number).evictions.begin()->first},
               "troupe may not create pods/binding, so it evicts nothing");
    }
  }
}

void EvictionWriter::pod_changed(const Pod& pod, bool removed) {
  if (removed || pod.terminating) open_.deleted.erase(pod.uid);
}

void EvictionWriter::clear() {
  open_.plans.clear();
  open_.deleted.clear();
  unreleased_.clear();
  queue_.clear();
  results_.clear();
}

std::vector<EvictionPlan> EvictionWriter::unsettled() {
  std::erase_if(open_.deleted, [&](const auto& entry) { return !cache_.find(*entry.second.victim); });
  std::vector<EvictionPlan> plans;
  const auto add = [&](const std::map<std::string, Eviction>& evictions) {
    if (!evictions.empty()) std::ranges::copy(std::views::values(evictions), std::back_inserter(plans.emplace_back()));
  };
  for (const auto& [number, plan] : open_.plans) add(plan.evictions);
  add(open_.deleted);
  return plans;
}

std::optional<Call> EvictionWriter::next_call(Instant now) {
  auto key = queue_.take(now);
  if (!key) return std::nullopt;
  const auto& plan = open_.plans.at(key->first);
  auto request = request_for(plan.evictions.at(key->second), plan.step, environment_.date(now));
  return Call{std::move(request), [this, key = std::move(*key)](const HttpReply& reply, Instant at) {
                on_reply(key, reply, at);
                return Flow::stop;
              }};
}

bool EvictionWriter::is_worth_retrying(const Key& key, const OpenPlan& plan, const HttpReply& reply) const {
  // A PodDisruptionBudget refuses an eviction with 429, and a pod that matches two gives 500.
  if (plan.step == Step::dry_run && plan.evictions.at(key.second).asks && (reply.status == 429 || reply.status == 500))
    return false;
  if (plan.step == Step::ask && reply.status == 429) return false;
  // So does a webhook that cannot be reached.
  constexpr unsigned most_server_errors = 4;
  if (plan.step != Step::remove && reply.status == 500 && queue_.failures(key) >= most_server_errors) return false;
  return is_transient(reply) || (plan.step == Step::mark && reply.status == 409);
}

void EvictionWriter::on_reply(const Key& key, const HttpReply& reply, Instant now) {
  const auto& [number, uid] = key;
  const auto found = open_.plans.find(number);
  if (found == open_.plans.end()) return;
  auto& plan = found->second;
  if (is_worth_retrying(key, plan, reply)) {
    failures_.note(cat("evict pod ", plan.evictions.at(uid).victim->full_name(), " for now"), reply, now);
    queue_.retry(key, now, reply.retry_after);
    return;
  }
  const bool is_gone = says_gone(reply, plan.step);
  // Once the deletes have begun, the rest go on.
  if (!reply.ok() && !is_gone && plan.step != Step::remove) {
    call_off(number, uid, describe_failure(reply));
    return;
  }
  queue_.erase(key);
  plan.left.erase(uid);
  if (!reply.ok() || plan.step >= Step::ask) {
    auto eviction = std::move(plan.evictions.extract(uid).mapped());
    const auto* cached = reply.ok() ? cache_.current(*eviction.victim) : nullptr;
    if (cached && !cached->terminating) open_.deleted.emplace(uid, eviction);
    const auto failure = is_gone ? EvictionOutcome::gone : EvictionOutcome::refused;
    results_.push_back({std::move(eviction), reply.ok() ? EvictionOutcome::evicted : failure,
                        reply.ok() ? "" : describe_failure(reply)});
  }
  advance(number, now);
}

/// Starts the plan's next step once the last is done.
void EvictionWriter::advance(std::uint64_t number, Instant now) {
  auto& plan = open_.plans.at(number);
  while (plan.left.empty() && plan.step != Step::remove) {
    plan.step = static_cast<Step>(static_cast<int>(plan.step) + 1);
    for (const auto& [uid, eviction] : plan.evictions) {
      if (takes_part(eviction, plan.step)) queue_.add({number, *plan.left.insert(uid).first}, now);
    }
  }
  if (plan.left.empty()) open_.plans.erase(number);
}

void EvictionWriter::call_off(std::uint64_t number, const std::string& refused, const std::string& why) {
  const auto plan = open_.plans.extract(number);
  for (const auto& [uid, eviction] : plan.mapped().evictions) {
    queue_.erase({number, uid});
    results_.push_back({eviction, uid == refused ? EvictionOutcome::refused : EvictionOutcome::cancelled, why});
  }
}

}  // namespace troupe
