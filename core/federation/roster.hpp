#pragma once

#include "core/federation/propagation.hpp"
#include "core/federation/site.hpp"
#include "core/federation/store.hpp"

namespace troupe {

/// One federated type's copies in all members, and what is being done about each.
class Roster {
 public:
  struct Outpost {
    /// The managed copies.
    Store copies;
    /// Its last list failed.
    bool is_unreadable = false;
    /// By key.
    std::map<std::string, Site> sites;
  };

  /// What is known of one object.
  struct Subject {
    /// That of its copies.
    std::string key;
    /// Null if there is none.
    const Tree* federated = nullptr;
    const Tree* space = nullptr;
    /// For a Namespace.
    std::string host_uid;
    /// A plan is awaited, so the placement may be out of date.
    bool is_undecided = false;
  };

  struct Course {
    /// By member.
    std::vector<std::pair<std::string, Site::Request>> requests;
    std::vector<Event> events;
    /// The federated object's new status, if it needs one.
    std::optional<Tree> status;
    /// It is being deleted, and its finalizer may go.
    bool is_released = false;
    Instant next = never;
  };

  explicit Roster(TypeConfig type) : type_{std::move(type)} {}

  /// By name, the members that are ready and reachable.
  std::map<std::string, Outpost> outposts;

  /// What to do now. Each request must be settled with its site.
  Course advance(const Subject& subject, std::span<const MemberState> members, Instant now, WallTime date);

 private:
  struct Standing {
    /// Absent if the member has no place in the status.
    std::optional<std::string> status;
    bool is_pending = false;
    bool is_done = true;
  };

  Standing advance_in(const MemberState& member, const Subject& subject, const Placement& placement, Instant now,
                      Course& course);

  TypeConfig type_;
};

}  // namespace troupe
