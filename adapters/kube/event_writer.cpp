#include "adapters/kube/event_writer.hpp"

namespace troupe {
namespace {

constexpr unsigned max_event_tries = 12;

std::string reference_to(std::string_view api_version, std::string_view kind, const ObjectIdentity& who) {
  return cat(R"({"apiVersion":)", json_string(api_version), R"(,"kind":)", json_string(kind), R"(,"namespace":)",
             json_string(who.ns), R"(,"name":)", json_string(who.name), R"(,"uid":)", json_string(who.uid), "}");
}

std::string reference_to(const Object& object) {
  const auto& info = info_of(kind_of(object));
  return reference_to(info.api_version, info.name, ObjectIdentity::of(object));
}

std::string event_name(const EventWrite& write) {
  const auto suffix = absl::StrCat(".", absl::Hex(write.serial));
  auto name = truncated(write.event.subject().name, 253 - suffix.size());
  while (name.ends_with('-') || name.ends_with('.')) name.remove_suffix(1);
  return cat(name, suffix);
}

std::string series_of(const EventWrite& write) {
  return cat(R"("series":{"count":)", write.count, R"(,"lastObservedTime":")", format_micro_time(write.last_seen),
             R"("})");
}

/// Builds the JSON directly for speed, because there is one event for every bind.
std::string event_body(const EventWrite& write, std::string_view instance) {
  const auto& [type, regarding, reporter, note, related, other] = write.event;
  return cat(R"({"apiVersion":"events.k8s.io/v1","kind":"Event","metadata":{"name":)", json_string(event_name(write)),
             R"(},"eventTime":")", format_micro_time(write.first_seen), R"(","type":")", type->severity,
             R"(","reason":")", type->reason, R"(","action":")", type->action, R"(","reportingController":)",
             json_string(*reporter), R"(,"reportingInstance":)",
             json_string(truncated(cat(*reporter, "-", instance), 128)), R"(,"regarding":)",
             other->kind.empty() ? reference_to(regarding)
                                 : reference_to(other->api_version, other->kind, write.event.subject()),
             related->name.empty() ? "" : R"(,"related":)" + reference_to(related), R"(,"note":)",
             json_string(truncated(*note, 1024)), write.count > 1 ? "," + series_of(write) : "", "}");
}

}  // namespace

void EventWriter::add(const EventWrite& write, Instant now) {
  const auto [entry, is_new] = entries_.try_emplace(write.serial, Entry{write, write.count > 1});
  if (!is_new) entry->second.write = write;
  queue_.add(write.serial, now);
}

void EventWriter::clear() {
  entries_.clear();
  queue_.clear();
}

std::optional<Call> EventWriter::next_call(Instant now) {
  const auto serial = queue_.take(now);
  if (!serial) return std::nullopt;
  const auto& [write, exists] = entries_.at(*serial);
  const auto ns = write.event.subject().ns;
  const auto path = collection_path("events.k8s.io/v1", "events", ns.empty() ? "default" : ns);
  auto request = exists ? HttpRequest{.method = "PATCH",
                                      .path = cat(path, "/", url_escaped(event_name(write))),
                                      .body = cat("{", series_of(write), "}"),
                                      .content_type = merge_patch}
                        : HttpRequest{.method = "POST", .path = path, .body = event_body(write, instance_)};
  return Call{std::move(request), [this, serial = *serial, count = write.count](const HttpReply& reply, Instant at) {
                on_reply(serial, count, reply, at);
                return Flow::stop;
              }};
}

void EventWriter::on_reply(std::int64_t serial, std::int32_t count_sent, const HttpReply& reply, Instant now) {
  const auto found = entries_.find(serial);
  if (found == entries_.end()) return;
  auto& entry = found->second;
  // AlreadyExists means that an earlier attempt succeeded.
  const bool landed = reply.ok() || reply.status == 409;
  const bool expired = entry.exists && reply.status == 404;
  if (expired || (landed && entry.write.count > count_sent)) {
    entry.exists = landed;
    queue_.add(serial, now);
    queue_.done(serial, now);
    return;
  }
  if (!landed) failures_.note("write an event", reply, now);
  if (!landed && is_transient(reply) && queue_.failures(serial) + 1 < max_event_tries) {
    queue_.retry(serial, now, reply.retry_after);
    return;
  }
  queue_.erase(serial);
  entries_.erase(found);
}

}  // namespace troupe
