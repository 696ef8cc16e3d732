#pragma once

#include "core/federation/api_call.hpp"
#include "core/federation/desired_copy.hpp"

namespace troupe {

inline constexpr Duration federation_recheck = 10s;
inline constexpr Duration first_federation_retry = 5s;
inline constexpr Duration longest_federation_retry = 60s;

/// The desired state of one object in one member cluster that is ready and has been listed.
struct SyncGoal {
  enum class Aim : std::uint8_t {
    /// Do nothing, for example while the replica plan is pending.
    leave,
    ensure_present,
    ensure_absent,
    /// As `ensure_absent`, and a GET must confirm that the copy is gone.
    confirm_absent,
    /// Orphan the copy: keep it, and remove the managed label.
    release,
  };

  Aim aim = Aim::leave;
  const TypeConfig* type = nullptr;
  std::string key;
  std::string member;
  /// Each is null if it does not exist.
  const Tree* federated = nullptr;
  const Tree* copy = nullptr;
  /// For a Namespace, its UID in the host cluster, to detect that this member cluster is the host.
  std::string host_uid;
};

/// Syncs one object to one member cluster, with at most one request in flight.
class CopySyncer {
 public:
  enum class Act : std::uint8_t { create, update, remove, label, unlabel, look };

  struct Request {
    Act act;
    ApiCall call;
  };

  /// The next request to send, if any. Pass its reply to `settle`.
  std::optional<Request> advance(const SyncGoal& order, Instant now);

  /// Returns the event to record, if any. The caller must put a managed copy from the reply into the cluster's Store.
  std::optional<std::pair<const EventType*, std::string>> settle(Act act, const ApiReply& reply, Instant now);

  /// For the federated object's status. Empty if all is well.
  const std::string& status() const { return status_; }

  /// Why the copy could not be built. Each error is returned only once.
  std::string take_complaint() { return std::exchange(complaint_, {}); }

  bool is_busy() const { return is_busy_; }

  /// Whether the cluster matches the last SyncGoal.
  bool is_done() const { return is_done_; }

  /// When to advance again if nothing changes.
  Instant next_try() const { return is_done_ || is_busy_ ? never : not_before_; }

 private:
  std::optional<Request> towards_copy(const SyncGoal& order);
  std::optional<Request> towards_none(const SyncGoal& order);
  void fail(Act act, const ApiReply& reply, Instant now);

  /// The inputs of the last attempt: the aim, `desired_hash` and `observed_version`. A change to any resets the
  /// backoff.
  std::tuple<SyncGoal::Aim, std::size_t, std::string> basis_;
  /// `desired_hash` and `observed_version` as of the last successful write.
  std::pair<std::size_t, std::string> written_;
  /// GET the object before the next write, as after a conflict or a delete.
  bool must_look_ = false;
  /// An object of the same name without the managed label, as last read.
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
