#pragma once

#include "adapters/codec/field.hpp"
#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"
#include "runtime/jitter.hpp"

namespace troupe {

/// Follows one collection: a paged list, then watch after watch, and a new list when a watch cannot resume.
class ListWatch : public Caller {
 public:
  /// `prefix` is the collection's path, up to where more of the query may follow. The parser must outlive this.
  ListWatch(std::string prefix, std::string label, JsonParser& parser, std::uint64_t seed)
      : prefix_{std::move(prefix)}, label_{std::move(label)}, parser_{parser}, jitter_{seed} {}

  /// Begins with a list. Cancel its calls before either.
  void start();
  void stop();
  /// It is not synced again until it has seen all that was written before. A collection of one page is listed anew.
  /// Of a larger one the first page gives only the version, and a watch must reach that, or have nothing more to tell.
  /// Cancel its calls first.
  void catch_up(Instant now);

  /// Whether it has all that was written up to a moment ago, or nobody need wait for that any longer.
  bool synced() const { return synced_; }
  /// Whether, since the last call, it has reached the server after a time in which it may have missed changes.
  bool take_recovery() { return std::exchange(has_recovered_, false); }
  /// Whether the server has answered its lists with 404 for seconds.
  bool is_missing() const { return is_missing_; }
  bool is_on() const { return on_; }

  Instant next_due() const final { return due_; }
  std::optional<Call> next_call(Instant now) final;

 private:
  // What is done with the objects. The first and the last may throw FieldError.
  virtual void add_page(const Field& page) = 0;
  virtual void end_list() = 0;
  virtual void drop_pages() = 0;
  virtual void take(const Field& object, bool removed) = 0;

  /// A list or a watch has failed, and `lasts` if that has gone on for seconds. Returns whether nobody need wait for
  /// the collection any longer, though it is still tried.
  virtual bool gives_up(const HttpReply& reply, bool lasts) = 0;
  virtual bool is_worth_a_line(unsigned failures) const = 0;

  void on_page(const HttpReply& reply, Instant now);
  Flow on_stream(const HttpReply& reply, Instant now);
  void on_watch_end(const HttpReply& reply, Instant now);

  /// False if the watch cannot go on.
  bool apply_event(std::string_view line, Instant now);
  void reach(std::string version);
  void list_again();
  void note_failure(const HttpReply& reply, Instant now);
  void note_healthy_watch();
  /// It may have missed changes.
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

  /// Empty while listing.
  std::string version_;
  /// While it catches up: the version to watch from, and the one to reach.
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
