#pragma once

#include <unordered_map>

#include "core/planning/request.hpp"
#include "core/scheduling/cycle.hpp"

namespace troupe {

/// What a gang whose request did not fit waits for.
struct GangWait {
  struct Blocker {
    std::string uid;
    PluginSet rejecters = 0;
  };
  /// With more kinds of member than this, any freed room is reason to try again.
  static constexpr std::size_t most_blockers = 16;

  /// One for each kind of member that lacked a node.
  std::vector<Blocker> blockers;
  /// The resources that passed a limit.
  std::vector<Resources> over_limit;
  /// Those that also lacked nodes, for which an autoscaler may add some once the queue's capability allows.
  std::vector<Resources> over_capability;
  /// It waits for victims, for admission or for free resources, so any change of room or nodes counts.
  bool any_room = false;
  /// Its request, with which it may come to reclaim or preempt.
  std::optional<Request> request;
  /// Not even an empty cluster would hold it.
  bool hopeless = false;
};

/// The gangs that have waiting members: those to try, in order for each queue, and those that wait for a change.
class PendingQueue {
 public:
  struct Entry {
    const Gang* gang = nullptr;
    /// Members up to this one have failed since it was last woken. Used once its minimum is met.
    std::optional<Shared<Pod>> passed;
    GangWait wait;
    /// By UID, a hash of why each member was last said to wait.
    absl::flat_hash_map<std::string, std::size_t> told;
    std::vector<ExtenderResult> extender_results;
    /// It waits for an extender.
    bool asking = false;
    unsigned failures = 0;
    unsigned errors = 0;
    /// It backs off after an error until then.
    WallTime not_before;

    // The line's own.
    std::optional<GangRank> rank;
    /// The queue whose line it is in. Empty for a broken gang.
    std::string line;
    WallTime alarm = WallTime::max();
    std::size_t counted = 0;
  };
  using Line = std::map<GangRank, Entry*>;

  /// The references must outlive the line.
  PendingQueue(const Ledger& ledger, const Profiles& profiles) : ledger_{ledger}, profiles_{profiles} {}

  /// The gang's entry, made or dropped as it has waiting members or not. Null if it has none. It is out of line.
  Entry* sync(const std::string& key);
  Entry* find(const std::string& key);
  Entry& of(const Gang& gang) { return entries_.at(gang.key); }

  /// Puts it in line, or moves it to where it now belongs.
  void enqueue(Entry& entry);
  void dequeue(Entry& entry);
  /// The earliest time asked for counts.
  void set_alarm(Entry& entry, WallTime at);
  /// Sets the alarm by how often it has failed.
  void back_off(Entry& entry, WallTime now);

  /// The keys of the gangs that are out of line and that the changes, or the time, could help.
  std::vector<std::string> helped_by(const Changes& changes, WallTime now);
  std::vector<std::string> out_of_line() const;
  std::vector<std::string> in_line() const;
  /// Those whose rank rests on the size of the cluster.
  void rank_anew();

  /// By queue. Broken gangs are under the empty name.
  const std::map<std::string, Line>& lines() const { return lines_; }
  WallTime next_alarm() const { return alarms_.empty() ? WallTime::max() : alarms_.begin()->first; }
  /// The waiting members of the gangs in line.
  std::size_t active() const { return active_; }

 private:
  bool could_fit_now(const Entry& entry, const Changes& changes) const;
  void clear_alarm(Entry& entry, const std::string& key);

  const Ledger& ledger_;
  const Profiles& profiles_;
  std::unordered_map<std::string, Entry> entries_;
  std::map<std::string, Line> lines_;
  absl::flat_hash_set<Entry*> unschedulable_;
  /// Those in line that have placed members.
  absl::flat_hash_set<Entry*> sharing_;
  std::set<std::pair<WallTime, std::string>> alarms_;
  std::size_t active_ = 0;
};

}  // namespace troupe
