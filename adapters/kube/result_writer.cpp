#include "adapters/kube/result_writer.hpp"

#include "core/explain/result_annotations.hpp"

namespace troupe {

void ResultWriter::add(AttemptRecord record, Instant now) {
  if (verdicts_ > RecentAttempts::most_verdicts) {
    failures_.note("keep up with result annotations", {.error = "some are dropped"}, now);
    return;
  }
  verdicts_ += RecentAttempts::weight_of(record);
  const auto uid = record.pod->uid;
  entries_[uid].records.push_back(std::move(record));
  queue_.add(uid, now);
}

void ResultWriter::clear() {
  entries_.clear();
  queue_.clear();
  verdicts_ = 0;
}

std::optional<Call> ResultWriter::next_call(Instant now) {
  const auto uid = queue_.take(now);
  if (!uid) return std::nullopt;
  const auto& entry = entries_.at(*uid);
  HttpRequest request{.path = pod_path(*entry.records.front().pod)};
  if (!entry.patch.empty())
    request = {.method = "PATCH", .path = request.path, .body = entry.patch, .content_type = merge_patch};
  return Call{std::move(request), [this, uid = *uid](const HttpReply& reply, Instant at) {
                on_reply(uid, reply, at);
                return Flow::stop;
              }};
}

void ResultWriter::on_reply(const std::string& uid, const HttpReply& reply, Instant now) {
  constexpr unsigned most_tries = 8;
  const auto found = entries_.find(uid);
  if (found == entries_.end()) return;
  auto& entry = found->second;
  const bool was_patch = !std::exchange(entry.patch, {}).empty();
  if (reply.ok() && !was_patch && prepare(entry, reply.body)) {
    queue_.postpone(uid, now);
  } else if (reply.ok()) {
    finish(uid, was_patch ? entry.covered : entry.records.size(), now);
  } else if ((reply.status == 409 || is_transient(reply)) && queue_.failures(uid) < most_tries) {
    queue_.retry(uid, now, reply.retry_after);
  } else {
    if (reply.status != 404)
      failures_.note(cat("write result annotations on pod ", entry.records.front().pod->full_name()), reply, now);
    finish(uid, entry.records.size(), now);
  }
}

/// False if there is nothing to write: the pod was recreated, or its annotations are full.
bool ResultWriter::prepare(Entry& entry, std::string_view pod) {
  JsonParser parser;
  const auto object = parser.parse(pod);
  try {
    const auto& uid = entry.records.front().pod->uid;
    if (!object || (*object)["metadata"]["uid"].view() != uid) return false;
    auto annotations = (*object)["metadata"]["annotations"].labels();
    nlohmann::json metadata{{"uid", uid}, {"resourceVersion", (*object)["metadata"]["resourceVersion"].view()}};
    for (const auto& record : entry.records) {
      for (const auto& [key, value] : result_annotations(record, annotations))
        metadata["annotations"][key] = annotations[key] = value;
    }
    entry.covered = entry.records.size();
    if (metadata.contains("annotations")) entry.patch = to_body({{"metadata", metadata}});
    return !entry.patch.empty();
  } catch (const FieldError&) {
    return false;
  }
}

void ResultWriter::finish(const std::string& uid, std::size_t records, Instant now) {
  auto& left = entries_.at(uid).records;
  for (; records > 0; --records, left.pop_front()) verdicts_ -= RecentAttempts::weight_of(left.front());
  queue_.erase(uid);
  if (left.empty()) {
    entries_.erase(uid);
  } else {
    queue_.add(uid, now);
  }
}

}  // namespace troupe
