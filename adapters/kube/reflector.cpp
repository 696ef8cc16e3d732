#include "adapters/kube/reflector.hpp"

#include "adapters/kube/api.hpp"
#include "runtime/log.hpp"

namespace troupe {
namespace {

constexpr Duration shortest_watch = 300s;
/// Ten times the largest object that the API server stores.
constexpr std::size_t max_event_bytes = 32 << 20;

}  // namespace

void Reflector::start() {
  stop();
  due_ = Instant::min();
}

void Reflector::stop() {
  list_again();
  due_ = never;
  synced_ = false;
  failures_ = 0;
}

std::optional<Call> Reflector::next_call(Instant now) {
  due_ = never;
  const auto path = collection_path(info_of(kind_).api_version, info_of(kind_).plural);
  if (version_.empty()) {
    return Call{
        {.path = cat(path, "?limit=500", continue_token_.empty() ? "" : "&continue=", url_escaped(continue_token_))},
        [this](const HttpReply& reply, Instant at) {
          on_page(reply, at);
          return Flow::stop;
        }};
  }
  watch_began_ = now;
  watch_had_events_ = false;
  unfinished_line_.clear();
  const auto timeout = std::chrono::floor<std::chrono::seconds>(jitter_(shortest_watch, 1));
  return Call{{.path = cat(path, "?watch=1&allowWatchBookmarks=true&resourceVersion=", url_escaped(version_),
                           "&timeoutSeconds=", timeout.count()),
               .timeout = timeout + 15s,
               .stream = true},
              [this](const HttpReply& reply, Instant at) { return on_stream(reply, at); }};
}

void Reflector::on_page(const HttpReply& reply, Instant now) {
  const auto page = reply.ok() ? mirror_.parser.parse(reply.body) : std::nullopt;
  if (!page) {
    // After a passing failure the same page is asked for again. An expired token means starting over.
    if (!is_transient(reply)) list_again();
    note_hidden(reply);
    back_off(reply.ok() ? "the reply is not JSON" : describe_failure(reply), now, reply.retry_after);
    return;
  }
  try {
    const auto version = (*page)["metadata"]["resourceVersion"].required_text();
    continue_token_ = (*page)["metadata"]["continue"].text();
    (*page)["items"].for_each([&](const Field& item) {
      if (auto decoded = decode(item.as_root())) listed_.push_back(std::move(*decoded));
    });
    due_ = now;
    if (!continue_token_.empty()) return;
    log::debug("listed ", listed_.size(), " ", info_of(kind_).plural);
    mirror_.cache.replace(kind_, std::exchange(listed_, {}));
    version_ = version;
    synced_ = true;
    if (is_hidden()) log::info("troupe may list ", info_of(kind_).plural, " again");
    mirror_.cache.hidden &= ~bit_of(kind_);
  } catch (const FieldError& error) {
    list_again();
    back_off(cat("the reply is not a list: ", error.what()), now);
  }
}

Flow Reflector::on_stream(const HttpReply& reply, Instant now) {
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
  back_off("a watch event does not end", now);
  return Flow::stop;
}

void Reflector::on_watch_end(const HttpReply& reply, Instant now) {
  const auto lasted = now - watch_began_;
  // A version that the server has never reached, as after a restore of etcd, gives silence rather than an error.
  const bool silent = !watch_had_events_ && lasted >= shortest_watch;
  if (silent || (!reply.ok() && !is_transient(reply)) || reply.status == 504) list_again();
  if (lasted > 10s) failures_ = 0;
  if (!reply.ok()) {
    back_off(describe_failure(reply), now, reply.retry_after);
  } else if (!watch_had_events_ && lasted < 1s) {
    back_off("the watch ended at once", now);
  } else {
    due_ = now;
  }
}

bool Reflector::apply_event(std::string_view line, Instant now) {
  try {
    const auto event = mirror_.parser.parse(line);
    if (!event) throw FieldError{{}, "not JSON"};
    const auto type = (*event)["type"].view();
    const auto object = (*event)["object"].as_root();
    if (type == "ERROR") {
      const auto code = object["code"].integer();
      const bool expired = code == 410;
      if (code != 429) list_again();
      if (now - watch_began_ > 10s) failures_ = 0;
      if (expired && failures_ == 0) {
        log::debug("the watch on ", info_of(kind_).plural, " has expired; listing again");
        ++failures_;
        due_ = now;
      } else {
        back_off(cat("the watch failed: ", object["message"].view()), now);
      }
      return false;
    }
    auto version = object["metadata"]["resourceVersion"].required_text();
    if (type == "DELETED") {
      const auto [ns, name] = ObjectName::of(object);
      mirror_.cache.remove(kind_, cat(ns, ns.empty() ? "" : "/", name));
    } else if (type != "BOOKMARK") {
      if (auto decoded = decode(object)) mirror_.cache.put(std::move(*decoded));
    }
    version_ = std::move(version);
    watch_had_events_ = true;
    failures_ = 0;
    return true;
  } catch (const FieldError& error) {
    list_again();
    back_off(cat("a watch event is unreadable: ", error.what()), now);
    return false;
  }
}

std::optional<Versioned> Reflector::decode(const Field& object) {
  auto version = object["metadata"]["resourceVersion"].text();
  const auto name = ObjectName::of(object);
  if (name.name.empty()) return std::nullopt;
  try {
    Versioned item{mirror_.decoder.decode(kind_, object, name), std::move(version)};
    if (mirror_.keeps_json && mirror_.keeps_json(item.object)) item.json = object.json();
    return item;
  } catch (const FieldError& error) {
    auto stand_in = mirror_.decoder.salvage(kind_, object, error);
    const auto* known = mirror_.cache.find(kind_, key_of(stand_in));
    if (!known || known->object != stand_in) {
      log::warn("cannot read ", info_of(kind_).name, " ", key_of(stand_in), ": ", error.what());
      mirror_.warnings.push_back(
          {&event::unreadable, stand_in, std::string{"troupe"}, cat("troupe cannot read ", error.what())});
    }
    return Versioned{std::move(stand_in), std::move(version)};
  }
}

void Reflector::note_hidden(const HttpReply& reply) {
  const auto& info = info_of(kind_);
  if ((reply.status != 403 && reply.status != 404) || info.if_hidden.empty() || is_hidden()) return;
  log::warn("cannot list ", info.plural, ", so ", info.if_hidden, ": ", describe_failure(reply));
  mirror_.cache.hidden |= bit_of(kind_);
  synced_ = true;
}

void Reflector::list_again() {
  version_.clear();
  continue_token_.clear();
  listed_.clear();
}

void Reflector::back_off(std::string_view cause, Instant now, Duration least) {
  const auto delay = std::max(least, jitter_(doubling_delay(800ms, 15s, ++failures_), 1));
  // When the server is down every kind fails alike, so those that troupe can do without speak only if it lasts.
  const bool worth_a_line = !is_hidden() && (info_of(kind_).if_hidden.empty() || failures_ % 8 == 4);
  if (worth_a_line) {
    log::warn("cannot follow ", info_of(kind_).plural, ": ", cause, "; trying again in ",
              std::chrono::ceil<std::chrono::seconds>(delay).count(), " s");
  }
  due_ = now + delay;
}

}  // namespace troupe
