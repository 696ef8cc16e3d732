#include "adapters/kube/status_writer.hpp"

#include <nlohmann/json.hpp>

namespace troupe {

namespace {

constexpr unsigned most_refusals = 12;

bool says_the_same(const StatusWrite& a, const StatusWrite& b) {
  return a.condition == b.condition && a.nominated_node == b.nominated_node;
}

}  // namespace

void StatusWriter::set(StatusWrite write, Instant now) {
  const auto uid = write.pod->uid;
  auto& entry = entries_[uid];
  if (entry.written && says_the_same(entry.wanted, write)) return;
  entry.wanted = std::move(write);
  entry.written = false;
  queue_.add(uid, now);
}

void StatusWriter::cancel(const std::string& uid) {
  if (entries_.erase(uid) > 0) queue_.erase(uid);
}

void StatusWriter::pod_changed(const Pod& pod, bool removed) {
  const auto entry = entries_.find(pod.uid);
  if (entry != entries_.end() && (removed || !pod.node.empty() || entry->second.written)) cancel(pod.uid);
}

void StatusWriter::clear() {
  entries_.clear();
  queue_.clear();
}

std::vector<StatusWrite> StatusWriter::unsettled() const {
  std::vector<StatusWrite> writes;
  writes.reserve(entries_.size());
  for (const auto& [uid, entry] : entries_) writes.push_back(entry.wanted);
  return writes;
}

std::optional<Call> StatusWriter::next_call(Instant now) {
  const auto uid = queue_.take(now);
  if (!uid) return std::nullopt;
  const auto& entry = entries_.at(*uid);
  const auto* cached = cache_.find(*entry.wanted.pod);
  const auto* pod = cached ? as<Pod>(cached->object) : nullptr;
  if (pod && pod->has_queue_gate && entry.wanted.lifts_queue_gate() && !entry.is_gate_lifted) {
    return Call{lift_queue_gate_request(*pod),
                [this, sent = entry.wanted, version = cached->version](const HttpReply& reply, Instant at) {
                  reply.ok() ? on_gate_lifted(sent.pod->uid, version, reply, at) : on_reply(sent, version, reply, at);
                  return Flow::stop;
                }};
  }
  const bool behind = cached && cached->version == entry.stale_version;
  if (!pod || !pod->node.empty() || (!behind && entry.wanted.is_shown_by(*pod))) {
    cancel(*uid);
    return std::nullopt;
  }

  nlohmann::json condition{{"type", "PodScheduled"},
                           {"status", "False"},
                           {"reason", entry.wanted.condition.reason},
                           {"message", entry.wanted.condition.message}};
  if (const auto judged = entry.wanted.pod->generation; judged > 0) condition["observedGeneration"] = judged;
  if (!behind && pod->unscheduled->empty()) condition["lastTransitionTime"] = format_time(environment_.date(now));
  nlohmann::json patch{{"metadata", {{"uid", *uid}, {"resourceVersion", behind ? entry.own_version : cached->version}}},
                       {"status", {{"nominatedNodeName", nullptr}}}};
  if (!entry.wanted.condition.empty()) patch["status"]["conditions"] = nlohmann::json::array({condition});
  if (!entry.wanted.nominated_node.empty()) patch["status"]["nominatedNodeName"] = entry.wanted.nominated_node;
  return Call{{.method = "PATCH",
               .path = pod_path(*pod) + "/status",
               .body = to_body(patch),
               .content_type = strategic_merge_patch},
              [this, sent = entry.wanted, version = cached->version](const HttpReply& reply, Instant at) {
                on_reply(sent, version, reply, at);
                return Flow::stop;
              }};
}

void StatusWriter::on_gate_lifted(const std::string& uid, const std::string& cached_version, const HttpReply& reply,
                                  Instant now) {
  const auto found = entries_.find(uid);
  if (found == entries_.end()) return;
  found->second.is_gate_lifted = true;
  found->second.stale_version = cached_version;
  found->second.own_version = text_in(reply, "metadata", "resourceVersion");
  queue_.add(uid, now);
  queue_.done(uid, now);
}

void StatusWriter::on_reply(const StatusWrite& sent, const std::string& cached_version, const HttpReply& reply,
                            Instant now) {
  const auto& uid = sent.pod->uid;
  const auto found = entries_.find(uid);
  if (found == entries_.end()) return;
  if (!reply.ok()) {
    if (reply.status != 409 && reply.status != 404)
      failures_.note(cat("write the status of pod ", sent.pod->full_name()), reply, now);
    // A restarting API server briefly forbids everything, so retry a 403, but not for ever.
    const bool may_pass = reply.status == 403 && queue_.failures(uid) < most_refusals;
    if (reply.status == 409 || is_transient(reply) || may_pass) {
      queue_.retry(uid, now, reply.retry_after);
    } else {
      cancel(uid);
    }
    return;
  }
  auto& entry = found->second;
  entry.stale_version = cached_version;
  entry.own_version = text_in(reply, "metadata", "resourceVersion");
  entry.written = says_the_same(entry.wanted, sent);
  if (!entry.written) {
    queue_.done(uid, now);
    return;
  }
  queue_.erase(uid);
  if (const auto* cached = cache_.find(*sent.pod); !cached || cached->version != cached_version) entries_.erase(found);
}

}  // namespace troupe
