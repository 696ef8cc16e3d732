#pragma once

#include "adapters/codec/field.hpp"
#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"
#include "runtime/jitter.hpp"

namespace troupe {

/// Lists and watches one collection, as client-go's reflector does. It relists when a watch cannot resume.
class ListWatch : public Caller {
 public:
  /// `prefix` is the collection's URL path, ending in `?` or `&`. The parser must outlive this object.
  ListWatch(std::string prefix, std::string label, JsonParser& parser, std::uint64_t seed)
      : prefix_{std::move(prefix)}, label_{std::move(label)}, parser_{parser}, jitter_{seed} {}

  /// `start` begins with a list. Cancel the calls in flight before `start` or `stop`.
  void start();
  void stop();
  /// Clears `synced` until all earlier writes have been seen. A collection of one page is relisted. For a larger one,
  /// the first page gives only a resourceVersion, and the watch resumes until it reaches that or goes quiet.
  /// Cancel the calls in flight first.
  void catch_up(Instant now);

  /// Whether the collection is up to date, or `gives_up` has said not to wait for it.
  bool synced() const { return synced_; }
  /// Whether, since the last call, a list has succeeded after a gap in which events may have been missed.
  bool take_recovery() { return std::exchange(has_recovered_, false); }
  /// Whether requests have returned 404 for a few seconds.
  bool is_missing() const { return is_missing_; }
  bool is_on() const { return on_; }

  Instant next_due() const final { return due_; }
  std::optional<Call> next_call(Instant now) final;

 private:
  // Hooks for storing the objects. `add_page` and `take` may throw FieldError.
  virtual void add_page(const Field& page) = 0;
  virtual void end_list() = 0;
  virtual void drop_pages() = 0;
  virtual void take(const Field& object, bool removed) = 0;

  /// Called when a list or watch fails. `lasts` is true once that has gone on for a few seconds. Returns true to count
  /// the collection as synced anyway. Retries go on either way.
  virtual bool gives_up(const HttpReply& reply, bool lasts) = 0;
  virtual bool should_log_failure(unsigned failures) const = 0;

  void on_page(const HttpReply& reply, Instant now);
  Flow on_stream(const HttpReply& reply, Instant now);
  void on_watch_end(const HttpReply& reply, Instant now);

  /// False if the watch cannot go on.
  bool apply_event(std::string_view line, Instant now);
  void reach(std::string version);
  void list_again();
  void note_failure(const HttpReply& reply, Instant now);
  void note_healthy_watch();
  /// Records that events may have been missed.
  void note_gap();
  void back_off(std::string_view cause, Instant now, Duration least = {});

  std::string prefix_;
  std::string label_;
  JsonParser& parser_;
  Jitter jitter_;
  Instant due_ = never;
  bool synced_ = false;
  bool on_ = false;
  unsigned failures_ = 0;
  FailureStreak streak_;
  bool is_given_up_ = false;
  bool is_missing_ = false;
  bool is_in_gap_ = false;
  bool has_recovered_ = false;

  /// The resourceVersion to watch from. Empty while listing.
  std::string version_;
  /// During `catch_up`: the resourceVersion to resume the watch from, and the one to reach.
  std::string warm_version_;
  std::optional<std::int64_t> goal_;
  bool watch_had_changes_ = false;
  std::string continue_token_;

  std::string unfinished_line_;
  Instant watch_began_;
  Instant last_heard_;
  bool watch_had_events_ = false;
};

}  // namespace troupe
