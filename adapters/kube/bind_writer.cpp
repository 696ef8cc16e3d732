#include "adapters/kube/bind_writer.hpp"

namespace troupe {
namespace {

HttpRequest bind_request(const Binding& binding) {
  const auto& pod = *binding.pod;
  // The API server copies a Binding's annotations to the pod.
  const auto annotations = binding.backfills ? cat(R"(,"annotations":{")", annotation::backfilled, R"(":"true"})") : "";
  return {.method = "POST",
          .path = pod_path(pod) + "/binding",
          .body = cat(R"({"apiVersion":"v1","kind":"Binding","metadata":{"name":)", json_string(pod.name), R"(,"uid":)",
                      json_string(pod.uid), annotations, R"(},"target":{"kind":"Node","name":)",
                      json_string(binding.node), "}}")};
}

}  // namespace

BindWriter::BindWriter(OpenBinds& open, const ObjectCache& cache, Instant now) : open_{open}, cache_{cache} {
  for (auto& [uid, bind] : open_) {
    if (bind.landed) continue;
    bind.in_doubt_until = now + doubt_lasts;
    if (bind.binding.by_extender) bind.conflict = "its reply was lost";
    queue_.add(uid, now);
  }
}

void BindWriter::add(Binding binding, Instant now) {
  // The cache may already show the pod as bound or deleted, and no further event would come for it.
  const auto* pod = cache_.current(*binding.pod);
  const auto uid = binding.pod->uid;
  if (!open_.try_emplace(uid, OpenBind{binding}).second) return;
  const bool is_for_extender = binding.by_extender && !binding.pod->has_queue_gate;
  if (!is_for_extender) queue_.add(uid, now);
  pod_changed(pod ? *pod : *binding.pod, !pod);
  if (is_for_extender && open_.contains(uid)) for_extender_.push_back(std::move(binding));
}

void BindWriter::extender_replied(const Pod& pod, std::string error, Duration doubt, Instant now) {
  const auto found = open_.find(pod.uid);
  if (found == open_.end()) return;
  auto& bind = found->second;
  if (error.empty()) {
    confirm(bind, bind.binding.node);
    return;
  }
  bind.conflict = std::move(error);
  bind.in_doubt_until = now + doubt;
  queue_.add(pod.uid, now);
}

void BindWriter::pod_changed(const Pod& pod, bool removed) {
  if (!removed && pod.node.empty()) return;
  const auto found = open_.find(pod.uid);
  if (found == open_.end()) return;
  auto& bind = found->second;
  if (!bind.landed && pod.node.empty()) {
    close(bind, BindOutcome::gone);
    return;
  }
  if (!bind.landed) confirm(bind, pod.node);
  open_.erase(found);
}

void BindWriter::clear() {
  open_.clear();
  queue_.clear();
  results_.clear();
  for_extender_.clear();
}

std::vector<Binding> BindWriter::unsettled() {
  std::vector<Binding> binds;
  std::erase_if(open_, [&](const auto& entry) {
    const bool exists = cache_.find(*entry.second.binding.pod) != nullptr;
    if (exists) binds.push_back(entry.second.binding);
    if (!exists) queue_.erase(entry.first);
    return !exists;
  });
  return binds;
}

std::optional<Call> BindWriter::next_call(Instant now) {
  auto uid = queue_.take(now);
  if (!uid) return std::nullopt;
  auto& bind = open_.at(*uid);
  const bool reads = !bind.conflict.empty();
  // The API server does not check that the node exists, and it may have been deleted while the bind was queued.
  if (!reads && !cache_.find(Kind::node, bind.binding.node)) {
    refuse(bind, cat("node ", in_quotes(bind.binding.node), " is gone"), now);
    return std::nullopt;
  }
  if (!reads && bind.binding.pod->has_queue_gate && !bind.is_gate_lifted) {
    return Call{lift_queue_gate_request(*bind.binding.pod),
                [this, uid = std::move(*uid)](const HttpReply& reply, Instant at) {
                  if (const auto found = open_.find(uid); found != open_.end()) on_gate_reply(found->second, reply, at);
                  return Flow::stop;
                }};
  }
  return Call{reads ? HttpRequest{.path = pod_path(*bind.binding.pod)} : bind_request(bind.binding),
              [this, reads, uid = std::move(*uid)](const HttpReply& reply, Instant at) {
                // The watch may have shown the outcome first.
                if (const auto found = open_.find(uid); found != open_.end()) {
                  reads ? on_pod_read(found->second, reply, at) : on_bind_reply(found->second, reply, at);
                }
                return Flow::stop;
              }};
}

void BindWriter::on_bind_reply(OpenBind& bind, const HttpReply& reply, Instant now) {
  if (reply.ok()) {
    confirm(bind, bind.binding.node);
  } else if (says_not_found(reply)) {
    close(bind, BindOutcome::gone);
  } else if (reply.status == 409) {
    bind.conflict = describe_failure(reply);
    queue_.add(bind.binding.pod->uid, now);
    queue_.done(bind.binding.pod->uid, now);
  } else if (is_transient(reply) && !is_stopped_by_webhook(reply)) {
    if (may_have_landed(reply)) {
      if (bind.in_doubt_until == Instant::min()) results_.push_back({bind.binding, BindOutcome::unknown});
      bind.in_doubt_until = now + doubt_lasts;
    }
    retry(bind, reply, now);
  } else {
    was_forbidden_ |= reply.status == 403;
    refuse(bind, describe_failure(reply), now);
  }
}

void BindWriter::on_gate_reply(OpenBind& bind, const HttpReply& reply, Instant now) {
  const auto& uid = bind.binding.pod->uid;
  if (reply.ok()) {
    bind.is_gate_lifted = true;
    bind.binding.by_extender ? for_extender_.push_back(bind.binding) : queue_.add(uid, now);
    queue_.done(uid, now);
  } else if (says_not_found(reply)) {
    close(bind, BindOutcome::gone);
  } else if (is_transient(reply)) {
    retry(bind, reply, now);
  } else {
    refuse(bind, cat("lifting its scheduling gate: ", describe_failure(reply)), now);
  }
}

void BindWriter::on_pod_read(OpenBind& bind, const HttpReply& reply, Instant now) {
  const auto uid = reply.ok() ? text_in(reply, "metadata", "uid") : "";
  const auto node = reply.ok() ? text_in(reply, "spec", "nodeName") : "";
  const bool is_going = reply.ok() && node.empty() && !text_in(reply, "metadata", "deletionTimestamp").empty();
  if (says_not_found(reply) || is_going || (!uid.empty() && uid != bind.binding.pod->uid)) {
    close(bind, BindOutcome::gone);
  } else if (uid.empty()) {
    // The pod may be bound, so it stays assumed until a GET or the watch shows the outcome.
    retry(bind, reply, now);
  } else if (!node.empty()) {
    confirm(bind, node);
  } else {
    refuse(bind, bind.binding.by_extender ? bind.conflict : std::exchange(bind.conflict, {}), now);
  }
}

void BindWriter::retry(OpenBind& bind, const HttpReply& reply, Instant now) {
  failures_.note(cat("bind pod ", bind.binding.pod->full_name(), " for now"), reply, now);
  if (reply.status != 0 && queue_.failures(bind.binding.pod->uid) >= 2) report(bind, describe_failure(reply));
  queue_.retry(bind.binding.pod->uid, now, reply.retry_after);
}

void BindWriter::refuse(OpenBind& bind, std::string cause, Instant now) {
  if (now < bind.in_doubt_until) {
    report(bind, std::move(cause));
    queue_.retry(bind.binding.pod->uid, now);
  } else {
    close(bind, BindOutcome::refused, std::move(cause));
  }
}

/// Reports the error of a bind that is still being retried. Only once, since some errors differ each time.
void BindWriter::report(OpenBind& bind, std::string cause) {
  if (!std::exchange(bind.is_reported, true))
    results_.push_back({bind.binding, BindOutcome::unknown, std::move(cause)});
}

void BindWriter::confirm(OpenBind& bind, const std::string& node) {
  results_.push_back({bind.binding, node == bind.binding.node ? BindOutcome::bound : BindOutcome::elsewhere, node});
  queue_.erase(bind.binding.pod->uid);
  bind.binding.node = node;
  bind.landed = true;
}

void BindWriter::close(const OpenBind& bind, BindOutcome outcome, std::string detail) {
  const auto& uid = results_.emplace_back(bind.binding, outcome, std::move(detail)).binding.pod->uid;
  queue_.erase(uid);
  open_.erase(uid);
}

}  // namespace troupe
