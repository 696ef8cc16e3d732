#pragma once

#include "adapters/cache/object_cache.hpp"
#include "adapters/codec/decoder.hpp"
#include "adapters/kube/caller.hpp"
#include "core/events/event.hpp"
#include "runtime/jitter.hpp"

namespace troupe {

/// What the reflectors of one adapter share.
struct Mirror {
  ObjectCache cache;
  Decoder decoder;
  JsonParser parser;
  /// Whether an object's whole JSON is to be kept. Unset for none.
  std::function<bool(const Object&)> keeps_json;
  /// About objects that could not be read whole.
  std::vector<Event> warnings;
};

/// Keeps one kind in the cache: a paged list, then watch after watch, and a new list when a watch cannot resume.
class Reflector final : public Caller {
 public:
  Reflector(Kind kind, Mirror& mirror, std::uint64_t seed) : kind_{kind}, mirror_{mirror}, jitter_{seed} {}

  /// Begins with a list. Cancel its calls before either.
  void start();
  void stop();
  /// Whether the first list since `start` is in the cache, or was refused for a kind that troupe can do without.
  bool synced() const { return synced_; }

  Instant next_due() const override { return due_; }
  std::optional<Call> next_call(Instant now) override;

 private:
  void on_page(const HttpReply& reply, Instant now);
  Flow on_stream(const HttpReply& reply, Instant now);
  void on_watch_end(const HttpReply& reply, Instant now);
  /// False if the watch cannot go on.
  bool apply_event(std::string_view line, Instant now);
  std::optional<Versioned> decode(const Field& object);
  void list_again();
  void note_hidden(const HttpReply& reply);
  bool is_hidden() const { return (mirror_.cache.hidden & bit_of(kind_)) != 0; }
  void back_off(std::string_view cause, Instant now, Duration least = {});

  Kind kind_;
  Mirror& mirror_;
  Jitter jitter_;
  Instant due_ = never;
  bool synced_ = false;
  unsigned failures_ = 0;

  /// Empty while listing.
  std::string version_;
  std::string continue_token_;
  std::vector<Versioned> listed_;

  std::string unfinished_line_;
  Instant watch_began_;
  bool watch_had_events_ = false;
};

}  // namespace troupe
