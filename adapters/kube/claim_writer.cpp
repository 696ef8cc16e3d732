#include "adapters/kube/claim_writer.hpp"

#include "core/binding/claim_life.hpp"

namespace troupe {
namespace {

/// A claim that the watch has not shown after this long may have come and gone between two lists.
constexpr Duration watch_shows_within = 2s;

/// 0 for a claim that does not exist.
std::int64_t version_of(const Versioned* state) { return state ? parse_integer(state->version).value_or(0) : 0; }
const ResourceClaim* claim_in(const Versioned* state) { return state ? as<ResourceClaim>(state->object) : nullptr; }
bool is_release(const ClaimWrite& write) { return write.verb == ClaimWrite::Verb::release; }

/// The binder lets go of a write's devices once it sees others, so the write must not go on if those are freed again.
void fail_if_taken(ClaimResult& result, const ResourceClaim* cached) {
  if (result.write.verb == ClaimWrite::Verb::allocate && result.failure.empty() && cached && cached->allocation &&
      !(*cached->allocation)->has_devices_of(*result.write.allocation))
    result.failure = after_write(result.write, cached).failure;
}

}  // namespace

ClaimWriter::ClaimWriter(OpenClaims& open, ReflectorCache& mirror, const Environment& environment, Instant now)
    : open_{open}, mirror_{mirror}, environment_{environment} {
  for (auto& [key, claim] : open_) {
    if (const auto sent = std::exchange(claim.sent, std::nullopt)) claim.doubt = {*sent, now + doubt_lasts};
    queue_.wake(key, claim.since);
  }
}

void ClaimWriter::add(ClaimWrite write, Instant now) {
  const auto key = write.claim->full_name();
  auto& open = open_.try_emplace(key, OpenClaim{.since = now}).first->second;
  open.writes.push_back({{std::move(write)}});
  fail_if_taken(open.writes.back().result, claim_in(mirror_.cache.find(Kind::resource_claim, key)));
  queue_.add(key, now);
}

void ClaimWriter::claim_changed(const ResourceClaim& claim, bool removed) {
  const auto found = open_.empty() ? open_.end() : open_.find(claim.full_name());
  if (found == open_.end()) return;
  auto& [key, open] = *found;
  if (removed && open.replied && claim_in(&*open.replied)->uid == claim.uid) open.replied.reset();
  for (auto& write : open.writes) fail_if_taken(write.result, &claim);
  queue_.wake(key, open.since);
}

void ClaimWriter::clear() {
  open_.clear();
  queue_.clear();
  results_.clear();
  is_synced_ = false;
  ++term_;
}

std::vector<ClaimWrite> ClaimWriter::unsettled() const {
  std::vector<ClaimWrite> writes;
  for (const auto& [key, open] : open_) {
    for (const auto& each : open.writes) writes.push_back(each.result.write);
  }
  return writes;
}

std::optional<Call> ClaimWriter::next_call(Instant now) {
  const auto key = queue_.take(now);
  if (!key) return std::nullopt;
  auto& entry = *open_.find(*key);
  for (auto& writes = entry.second.writes; !writes.empty(); writes.pop_front()) {
    if (auto next = next_write(entry, now)) return next;
    if (newest(entry) != mirror_.cache.find(Kind::resource_claim, *key)) return await_cache(entry, now);
    results_.push_back(std::move(writes.front().result));
    entry.second.needs_protobuf = false;
  }
  queue_.erase(*key);
  open_.erase(*key);
  return std::nullopt;
}

const Versioned* ClaimWriter::newest(const Entry& entry) const {
  const auto* cached = mirror_.cache.find(Kind::resource_claim, entry.first);
  const auto& replied = entry.second.replied;
  return replied && version_of(&*replied) > version_of(cached) ? &*replied : cached;
}

bool ClaimWriter::is_in_doubt(const Entry& entry, Instant now) const {
  const auto& doubt = entry.second.doubt;
  return now < doubt.until && version_of(newest(entry)) <= doubt.version;
}

bool ClaimWriter::has_lost_its_pod(const ClaimWrite& write) const {
  const auto* pod = mirror_.cache.current(*write.pod);
  return !is_release(write) && (!pod || pod->terminating || pod->finished);
}

ClaimChange ClaimWriter::change_for(Entry& entry, Instant now) const {
  const auto* state = newest(entry);
  const auto& writes = entry.second.writes;
  auto& first = entry.second.writes.front().result;
  auto [claim, failure] = after_write(first.write, claim_in(state));
  ClaimChange change{claim_in(state), state ? state->version : "", std::move(claim)};
  // A request in doubt is repeated even so: that settles it sooner than waiting would.
  if (failure.empty() && has_lost_its_pod(first.write) && !is_in_doubt(entry, now)) failure = "the pod is gone";
  first.failure = std::move(failure);
  if (!first.failure.empty() || change.next_step() == ClaimStep::none) return {};
  for (auto next = std::next(writes.begin()); next != writes.end() && change.to; ++next) {
    const auto& write = next->result.write;
    if (is_release(write) != is_release(first.write) || !next->result.failure.empty() || has_lost_its_pod(write)) break;
    change.to = after_write(write, &*change.to).claim;
  }
  return change;
}

std::optional<Call> ClaimWriter::next_write(Entry& entry, Instant now) {
  const auto& [result, is_named] = entry.second.writes.front();
  if (!result.failure.empty()) return std::nullopt;
  if (const auto change = change_for(entry, now); change.next_step() != ClaimStep::none)
    return write_claim(entry, change, now);
  const auto& write = result.write;
  const auto* pod = mirror_.cache.find(*write.pod);
  if (!result.failure.empty() || is_release(write) || !write.claim->is_extended || is_named || !pod)
    return std::nullopt;
  return call(entry, name_claim_request(*write.pod, pod->version, *write.claim), &ClaimWriter::on_pod_written);
}

Call ClaimWriter::write_claim(Entry& entry, const ClaimChange& change, Instant now) {
  auto& open = entry.second;
  std::optional<HttpRequest> request;
  const auto envelope = std::exchange(open.envelope, {});
  if (open.needs_protobuf && change.can_append()) {
    if (envelope.empty()) return call(entry, change.protobuf_read(), &ClaimWriter::on_protobuf_read);
    request = change.protobuf_write(envelope);
  }
  if (!request) request = change.next_request(open.writes.front().result.write.pod->name, environment_.date(now));
  open.sent = version_of(newest(entry));
  const bool deletes = change.next_step() == ClaimStep::remove;
  return call(entry, std::move(*request), deletes ? &ClaimWriter::on_claim_deleted : &ClaimWriter::on_claim_written);
}

std::optional<Call> ClaimWriter::await_cache(Entry& entry, Instant now) {
  const auto& [key, open] = entry;
  const bool is_cached = mirror_.cache.find(Kind::resource_claim, key) != nullptr;
  if (const auto due = open.replied_at + watch_shows_within; is_cached || now < due) {
    is_cached ? queue_.erase(key) : queue_.postpone(key, due);
    return std::nullopt;
  }
  const auto& claim = *open.writes.front().result.write.claim;
  return call(entry, {.path = object_path(Kind::resource_claim, claim.ns, claim.name)}, &ClaimWriter::on_claim_read);
}

Call ClaimWriter::call(const Entry& entry, HttpRequest request, Handler handler) {
  return {std::move(request), [this, key = entry.first, term = term_, handler](const HttpReply& reply, Instant at) {
            if (term == term_) (this->*handler)(*open_.find(key), reply, at);
            return Flow::stop;
          }};
}

void ClaimWriter::on_claim_written(Entry& entry, const HttpReply& reply, Instant now) {
  auto& open = entry.second;
  const auto sent = std::exchange(open.sent, std::nullopt).value_or(0);
  const bool is_outdated = version_of(newest(entry)) != sent;
  if (reply.ok() && keep_reply(open, reply, now)) {
    go_on(entry);
    return;
  }
  if (reply.ok() || (may_have_landed(reply) && !is_stopped_by_webhook(reply))) open.doubt = {sent, now + doubt_lasts};
  if (is_outdated || (reply.status == 422 && !std::exchange(open.needs_protobuf, true))) {
    go_on(entry);
  } else if (says_not_found(reply) && sent != 0) {
    await_removal(entry, now);
  } else {
    on_failure(entry, reply, now);
  }
}

/// The reply has the claim as it was, so only the watch can show the outcome.
void ClaimWriter::on_claim_deleted(Entry& entry, const HttpReply& reply, Instant now) {
  if (!reply.ok()) {
    on_claim_written(entry, reply, now);
    return;
  }
  entry.second.sent.reset();
  await_removal(entry, now);
}

void ClaimWriter::on_claim_read(Entry& entry, const HttpReply& reply, Instant now) {
  if (says_not_found(reply)) entry.second.replied.reset();
  says_not_found(reply) || (reply.ok() && keep_reply(entry.second, reply, now))
      ? go_on(entry)
      : queue_.retry(entry.first, now, reply.retry_after);
}

void ClaimWriter::on_protobuf_read(Entry& entry, const HttpReply& reply, Instant now) {
  if (reply.ok()) entry.second.envelope = reply.body;
  entry.second.envelope.empty() ? on_failure(entry, reply, now) : go_on(entry);
}

void ClaimWriter::on_pod_written(Entry& entry, const HttpReply& reply, Instant now) {
  entry.second.writes.front().is_named = reply.ok();
  reply.ok() ? go_on(entry) : on_failure(entry, reply, now);
}

void ClaimWriter::on_failure(Entry& entry, const HttpReply& reply, Instant now) {
  const bool may_pass = reply.ok() || reply.status == 409 || (is_transient(reply) && !is_stopped_by_webhook(reply));
  if (reply.status != 409) failures_.note("write resourceclaim " + entry.first, reply, now);
  if (may_pass || is_in_doubt(entry, now)) {
    queue_.retry(entry.first, now, reply.retry_after);
    return;
  }
  auto& result = entry.second.writes.front().result;
  result.failure = cat("writing resourceclaim ", in_quotes(result.write.claim->name), ": ", describe_failure(reply));
  go_on(entry);
}

bool ClaimWriter::keep_reply(OpenClaim& open, const HttpReply& reply, Instant now) {
  const auto object = parser_.parse(reply.body);
  try {
    if (!object || (*object)["kind"].view() != info_of(Kind::resource_claim).name) return false;
    auto version = (*object)["metadata"]["resourceVersion"].text();

    open.replied = {mirror_.decoder.decode(Kind::resource_claim, *object, ObjectName::of(*object)), std::move(version)};
    open.replied_at = now;
    return true;
  } catch (const FieldError&) {
    return false;
  }
}

void ClaimWriter::await_removal(Entry& entry, Instant now) {
  entry.second.replied.reset();
  newest(entry) ? queue_.retry(entry.first, now) : go_on(entry);
}

void ClaimWriter::go_on(const Entry& entry) {
  queue_.erase(entry.first);
  queue_.wake(entry.first, entry.second.since);
}

}  // namespace troupe
