#pragma once

#include "core/federation/api_call.hpp"
#include "core/federation/desired_copy.hpp"

namespace troupe {

inline constexpr Duration federation_recheck = 10s;
inline constexpr Duration first_federation_retry = 5s;
inline constexpr Duration longest_federation_retry = 60s;

/// What is wanted of one object in one member that is ready and listed.
struct SiteOrder {
  enum class Aim : std::uint8_t {
    /// Nothing may be done, such as while a plan is awaited.
    leave,
    hold_copy,
    hold_none,
    /// As `hold_none`, and a direct read must confirm it.
    prove_none,
    /// The copy stays, and is no longer managed.
    release,
  };

  Aim aim = Aim::leave;
  const TypeConfig* type = nullptr;
  std::string key;
  std::string member;
  /// Null if there is none.
  const Tree* federated = nullptr;
  const Tree* copy = nullptr;
  /// For a Namespace: the UID of the host's own, which may be this one.
  std::string host_uid;
};

/// One object in one member: what troupe last wrote there, and the one request that may be under way.
class Site {
 public:
  enum class Act : std::uint8_t { create, update, remove, label, unlabel, look };

  struct Request {
    Act act;
    ApiCall call;
  };

  /// The request that is due, if there is one. Answer it with `settle`.
  std::optional<Request> advance(const SiteOrder& order, Instant now);

  /// Returns the event to record, if any. A managed copy in the reply belongs in the member's store.
  std::optional<std::pair<const EventType*, std::string>> settle(Act act, const ApiReply& reply, Instant now);

  /// For the federated object's status. Empty if all is well.
  const std::string& status() const { return status_; }

  /// Why no copy could be built, once.
  std::string take_complaint() { return std::exchange(complaint_, {}); }

  bool is_busy() const { return is_busy_; }

  /// It is as the last order wanted.
  bool is_done() const { return is_done_; }

  /// When to advance again if nothing changes.
  Instant next_try() const { return is_done_ || is_busy_ ? never : not_before_; }

 private:
  std::optional<Request> towards_copy(const SiteOrder& order);
  std::optional<Request> towards_none(const SiteOrder& order);
  void fail(Act act, const ApiReply& reply, Instant now);

  /// What the last attempt went by. Any change ends a backoff.
  std::tuple<SiteOrder::Aim, std::size_t, std::string> basis_;
  /// The recipe that was last written, and the stamp that the copy then had.
  std::pair<std::size_t, std::string> written_;
  /// The object that is in the way, or that a conflict showed to have changed, must be read first.
  bool must_look_ = false;
  /// An object without the label, as it was last read.
  Document stranger_;
  bool is_proven_absent_ = false;
  bool is_busy_ = false;
  bool is_done_ = false;
  std::string status_;
  std::string complaint_;
  unsigned failures_ = 0;
  Instant not_before_ = Instant::min();
};

}  // namespace troupe
