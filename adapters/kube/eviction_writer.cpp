#include "adapters/kube/eviction_writer.hpp"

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

HttpRequest eviction_request(const Pod& victim) {
  return {.method = "POST",
          .path = pod_path(victim) + "/eviction",
          .body = to_body({{"apiVersion", "policy/v1"},
                           {"kind", "Eviction"},
                           {"metadata", {{"name", victim.name}, {"namespace", victim.ns}}},
                           {"deleteOptions", {{"preconditions", {{"uid", victim.uid}}}}}})};
}

HttpRequest request_for(const OpenEviction& open, WallTime date) {
  const auto& [eviction, step] = open;
  if (eviction.asks) return eviction_request(*eviction.victim);
  return step == OpenEviction::Step::mark ? mark_request(eviction, date)
                                          : delete_request(pod_path(*eviction.victim), eviction.victim->uid);
}

}  // namespace

EvictionWriter::EvictionWriter(OpenEvictions& open, const ObjectCache& cache, const Environment& environment,
                               Instant now)
    : open_{open}, cache_{cache}, environment_{environment} {
  for (const auto& [uid, each] : open_) {
    if (each.step == OpenEviction::Step::await_permission) {
      unreleased_.push_back(uid);
    } else if (each.step != OpenEviction::Step::await_watch) {
      queue_.add(uid, now);
    }
  }
}

void EvictionWriter::add(Eviction eviction) {
  auto uid = eviction.victim->uid;
  if (open_.try_emplace(uid, OpenEviction{std::move(eviction)}).second) unreleased_.push_back(std::move(uid));
}

void EvictionWriter::release(bool may_bind, Instant now) {
  for (const auto& uid : std::exchange(unreleased_, {})) {
    if (may_bind) {
      open_.at(uid).step = OpenEviction::Step::mark;
      queue_.add(uid, now);
    } else {
      results_.push_back({open_.extract(uid).mapped().eviction, EvictionOutcome::refused,
                          "troupe may not create pods/binding, so it evicts nothing"});
    }
  }
}

void EvictionWriter::pod_changed(const Pod& pod, bool removed) {
  if (!removed && !pod.terminating) return;
  const auto found = open_.find(pod.uid);
  if (found != open_.end() && found->second.step == OpenEviction::Step::await_watch) open_.erase(found);
}

void EvictionWriter::clear() {
  open_.clear();
  unreleased_.clear();
  queue_.clear();
  results_.clear();
}

std::vector<Eviction> EvictionWriter::unsettled() {
  std::erase_if(open_, [&](const auto& entry) {
    return entry.second.step == OpenEviction::Step::await_watch && !cache_.find(*entry.second.eviction.victim);
  });
  std::vector<Eviction> evictions;
  evictions.reserve(open_.size());
  for (const auto& [uid, each] : open_) evictions.push_back(each.eviction);
  return evictions;
}

std::optional<Call> EvictionWriter::next_call(Instant now) {
  auto uid = queue_.take(now);
  if (!uid) return std::nullopt;
  auto request = request_for(open_.at(*uid), environment_.date(now));
  return Call{std::move(request), [this, uid = std::move(*uid)](const HttpReply& reply, Instant at) {
                on_reply(uid, reply, at);
                return Flow::stop;
              }};
}

void EvictionWriter::on_reply(const std::string& uid, const HttpReply& reply, Instant now) {
  const auto found = open_.find(uid);
  if (found == open_.end()) return;
  auto& [eviction, step] = found->second;
  const bool marking = step == OpenEviction::Step::mark && !eviction.asks;
  // A PodDisruptionBudget refuses an eviction with 429, and a pod that matches two gives 500.
  const bool is_refusal = eviction.asks && (reply.status == 429 || reply.status == 500);
  if ((is_transient(reply) && !is_refusal) || (marking && reply.status == 409)) {
    failures_.note(cat("evict pod ", eviction.victim->full_name(), " for now"), reply, now);
    queue_.retry(uid, now, reply.retry_after);
    return;
  }
  queue_.erase(uid);
  if (reply.ok() && marking) {
    step = OpenEviction::Step::remove;
    queue_.add(uid, now);
    return;
  }

  // If the pod was recreated, the patch fails with 422 on `metadata.uid`, and the delete with 409.
  const bool replaced =
      marking ? reply.status == 422 && ApiError::of(reply).message.find("metadata.uid") != std::string::npos
              : reply.status == 409;
  auto outcome = says_not_found(reply) || replaced ? EvictionOutcome::gone : EvictionOutcome::refused;
  if (reply.ok()) outcome = EvictionOutcome::evicted;
  results_.push_back({eviction, outcome, reply.ok() ? "" : describe_failure(reply)});
  step = OpenEviction::Step::await_watch;
  const auto* cached = cache_.current(*eviction.victim);
  if (!reply.ok() || !cached || cached->terminating) open_.erase(found);
}

}  // namespace troupe
