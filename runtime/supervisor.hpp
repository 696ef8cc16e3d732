#pragma once

#include <functional>
#include <string>
#include <vector>

#include <caf/actor.hpp>
#include <caf/actor_cast.hpp>
#include <caf/fwd.hpp>

#include "runtime/environment.hpp"

namespace troupe {

/// Keeps groups of actors running. When one actor fails, its group and the groups that need it stop, and all start
/// again after a backoff.
class Supervisor {
 public:
  static constexpr Duration first_backoff = 100ms;
  static constexpr Duration max_backoff = 30s;
  /// A group that has run this long has recovered.
  static constexpr Duration recovery = 60s;
  /// This many failures without a recovery are a crash loop.
  static constexpr unsigned crash_loop = 5;

  struct Child {
    std::string name;
    std::string kind;
    caf::actor handle;

    template <class Handle>
    static Child of(std::string_view name, const Handle& handle) {
      return {std::string{name}, std::string{name}, caf::actor_cast<caf::actor>(handle)};
    }
  };

  struct GroupSpec {
    std::string name;
    /// The groups that this one depends on, which must be added first. It runs only while they do.
    std::vector<std::string> needs;
    /// Spawns the group's actors.
    std::function<std::vector<Child>(unsigned restarts)> start;
    bool wanted = true;
  };

  Supervisor(caf::scheduled_actor& self, std::string name, Environment& environment)
      : self_{self}, name_{std::move(name)}, environment_{environment} {}

  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  ~Supervisor();

  void add(GroupSpec spec) { groups_.push_back({std::move(spec)}); }
  void want(std::string_view group, bool wanted) { find(group).spec.wanted = wanted; }
  void want_none();

  /// Restarts the group at once, without counting a failure.
  void renew(std::string_view group);
  /// Call it from the owner's down handler.
  void child_ended(const caf::actor_addr& child, Instant now);

  /// Starts and stops groups as needed. Call it after each of the above, and again at the time that it returns.
  Instant reconcile(Instant now);

  bool is_running(std::string_view group) { return find(group).state == State::running; }
  bool is_stopped(std::string_view group) { return find(group).state == State::stopped; }
  bool all_stopped() const;

 private:
  enum class State : std::uint8_t {
    stopped,
    running,
    /// Due to stop, once the groups that depend on it have stopped.
    awaiting_stop,
    stopping,
  };

  struct Group {
    GroupSpec spec;
    State state = State::stopped;
    std::vector<Child> children;
    Instant started_at;
    Instant not_before = Instant::min();
    unsigned failures = 0;
    unsigned restarts = 0;
  };

  Group& find(std::string_view name);
  bool may_run(const Group& group);
  bool is_needed(const Group& group) const;
  void start(Group& group, Instant now);
  void stop(Group& group);
  void stop_what_may_not_run();

  caf::scheduled_actor& self_;
  std::string name_;
  Environment& environment_;
  std::vector<Group> groups_;
  bool has_crash_loop_ = false;
};

}  // namespace troupe
