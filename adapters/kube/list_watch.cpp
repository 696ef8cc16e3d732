#include "adapters/kube/list_watch.hpp"

#include "adapters/kube/api.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

/// Each watch asks for a timeout of 20 to 30 s, so a dead connection is detected within 45 s. client-go takes as long
/// with HTTP/2 pings.
constexpr Duration shortest_watch = 20s;
constexpr Duration watch_deadline_slack = 15s;
/// Relist after this long without events. A watch from a future resourceVersion (etcd restore) gets not even bookmarks.
constexpr Duration longest_silence = 300s;
/// Ten times the largest object that the API server stores.
constexpr std::size_t max_event_bytes = 32 << 20;

}  // namespace

void ListWatch::start() {
  stop();
  due_ = Instant::min();
  on_ = true;
}

void ListWatch::stop() {
  list_again();
  due_ = never;
  synced_ = false;
  on_ = is_given_up_ = is_missing_ = is_in_gap_ = has_recovered_ = false;
  failures_ = 0;
  streak_.end();
}

void ListWatch::catch_up(Instant now) {
  auto version = version_.empty() ? warm_version_ : version_;
  list_again();
  warm_version_ = std::move(version);
  synced_ = is_given_up_;
  due_ = now;
}

std::optional<Call> ListWatch::next_call(Instant now) {
  due_ = never;
  if (version_.empty()) {
    return Call{
        {.path = cat(prefix_, "limit=500", continue_token_.empty() ? "" : "&continue=", url_escaped(continue_token_))},
        [this](const HttpReply& reply, Instant at) {
          on_page(reply, at);
          return Flow::stop;
        }};
  }
  watch_began_ = now;
  watch_had_events_ = watch_had_changes_ = false;
  unfinished_line_.clear();
  const auto timeout = goal_ ? 1s : std::chrono::floor<std::chrono::seconds>(jitter_(shortest_watch, 0.5));
  return Call{{.path = cat(prefix_, "watch=1&allowWatchBookmarks=true&resourceVersion=", url_escaped(version_),
                           "&timeoutSeconds=", timeout.count()),
               .timeout = timeout + watch_deadline_slack,
               .stream = true},
              [this](const HttpReply& reply, Instant at) { return on_stream(reply, at); }};
}

void ListWatch::on_page(const HttpReply& reply, Instant now) {
  const auto page = reply.ok() ? parser_.parse(reply.body) : std::nullopt;
  if (!page) {
    // After a transient error, retry the same page. An expired continue token means starting over.
    if (!is_transient(reply)) list_again();
    note_failure(reply, now);
    back_off(reply.ok() ? "the reply is not JSON" : describe_failure(reply), now, reply.retry_after);
    return;
  }
  try {
    const auto version = (*page)["metadata"]["resourceVersion"].required_text();
    continue_token_ = (*page)["metadata"]["continue"].text();
    due_ = last_heard_ = now;
    is_missing_ = false;
    has_recovered_ |= std::exchange(is_in_gap_, false);
    if (auto warm = std::exchange(warm_version_, {});
        !warm.empty() && !continue_token_.empty() && parse_integer(version)) {
      continue_token_.clear();
      goal_ = parse_integer(version);
      reach(std::move(warm));
      return;
    }
    add_page(*page);
    if (!continue_token_.empty()) return;
    end_list();
    version_ = version;
    synced_ = true;
  } catch (const FieldError& error) {
    list_again();
    back_off(cat("the reply is not a list: ", error.what()), now);
  }
}

Flow ListWatch::on_stream(const HttpReply& reply, Instant now) {
  if (!reply.partial) {
    on_watch_end(reply, now);
    return Flow::stop;
  }
  std::string_view rest = reply.body;
  for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    auto line = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    if (!unfinished_line_.empty()) line = unfinished_line_.append(line);
    if (!trimmed(line).empty() && !apply_event(line, now)) return Flow::stop;
    unfinished_line_.clear();
  }
  if (unfinished_line_.append(rest).size() <= max_event_bytes) return Flow::go_on;
  list_again();
  note_gap();
  back_off("a watch event does not end", now);
  return Flow::stop;
}

void ListWatch::on_watch_end(const HttpReply& reply, Instant now) {
  const auto lasted = now - watch_began_;
  if (goal_ && reply.ok() && !watch_had_changes_ && lasted >= 900ms) {
    goal_.reset();
    synced_ = true;
    due_ = now;
    return;
  }
  const bool was_healthy = lasted > 10s && !reply.timed_out && (reply.ok() || reply.status == 0);
  if (was_healthy) note_healthy_watch();
  // Load balancers cut connections, and a watch that resumes at once misses nothing.
  if (was_healthy || (reply.ok() && (watch_had_events_ || lasted >= 1s))) {
    if (now - last_heard_ >= longest_silence) list_again();
    due_ = now;
    return;
  }
  (reply.ok() || is_transient(reply)) && reply.status != 504 ? catch_up(now) : list_again();
  note_gap();
  note_failure(reply, now);
  back_off(reply.ok() ? "the watch ended at once" : describe_failure(reply), now, reply.retry_after);
}

bool ListWatch::apply_event(std::string_view line, Instant now) {
  try {
    const auto event = parser_.parse(line);
    if (!event) throw FieldError{{}, "not JSON"};
    const auto type = (*event)["type"].view();
    const auto object = (*event)["object"].as_root();
    if (type == "ERROR") {
      const auto code = object["code"].integer();
      const bool expired = code == 410;
      code == 429 ? catch_up(now) : list_again();
      note_gap();
      if (now - watch_began_ > 10s) failures_ = 0;
      if (expired && failures_ == 0) {
        log::debug("the watch on ", label_, " has expired; listing again");
        ++failures_;
        due_ = now;
      } else {
        back_off(cat("the watch failed: ", object["message"].view()), now);
      }
      return false;
    }
    auto version = object["metadata"]["resourceVersion"].required_text();
    if (type != "BOOKMARK") take(object, type == "DELETED");
    watch_had_changes_ |= type != "BOOKMARK";
    reach(std::move(version));
    watch_had_events_ = true;
    last_heard_ = now;
    note_healthy_watch();
    return true;
  } catch (const FieldError& error) {
    list_again();
    note_gap();
    back_off(cat("a watch event is unreadable: ", error.what()), now);
    return false;
  }
}

void ListWatch::reach(std::string version) {
  version_ = std::move(version);
  if (!goal_ || parse_integer(version_) < goal_) return;
  goal_.reset();
  synced_ = true;
}

void ListWatch::list_again() {
  goal_.reset();
  warm_version_.clear();
  version_.clear();
  continue_token_.clear();
  drop_pages();
}

void ListWatch::note_failure(const HttpReply& reply, Instant now) {
  // Only HTTP errors count towards giving up: a connection error says nothing about the collection.
  if (reply.status == 0) streak_.end();
  const bool lasts = reply.status != 0 && streak_.add(now);
  is_missing_ = lasts && reply.status == 404;
  is_given_up_ = gives_up(reply, lasts);
  synced_ |= is_given_up_;
  is_in_gap_ &= !is_given_up_;
}

void ListWatch::note_healthy_watch() {
  failures_ = 0;
  streak_.end();
  is_given_up_ = false;
}

void ListWatch::note_gap() {
  synced_ = is_given_up_;
  is_in_gap_ = !is_given_up_;
}

void ListWatch::back_off(std::string_view cause, Instant now, Duration least) {
  const auto delay = std::max(least, jitter_(doubling_delay(800ms, 15s, ++failures_), 1));
  if (should_log_failure(failures_)) {
    log::warn("cannot follow ", label_, ": ", cause, "; trying again in ",
              std::chrono::ceil<std::chrono::seconds>(delay).count(), " s");
  }
  due_ = now + delay;
}

}  // namespace troupe
