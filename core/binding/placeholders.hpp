#pragma once

#include "core/ledger/ledger.hpp"

namespace troupe {

/// For the binder: stands in for the members that a gang declares and that do not exist yet. A placeholder is a pod in
/// the ledger only. It is planned with its gang, and hands its node to the member that it stands for.
class Placeholders {
 public:
  /// The ledger must outlive it.
  explicit Placeholders(const Ledger& ledger) : ledger_{ledger} {}

  /// For a simulation, in which the members never come.
  void keep_for_ever() { times_out_ = false; }
  /// Call after the ledger applies each entry.
  void note(const Changes& changes);
  void note_evicted(const std::string& uid) { evicted_.push_back(uid); }
  /// The entries that are due.
  std::vector<LogEntry> review(WallTime now);
  /// When to review again if nothing changes.
  WallTime next() const { return deadlines_.empty() ? WallTime::max() : deadlines_.begin()->first; }

 private:
  struct Role;
  struct Census;

  Census census_of(const Gang& gang, WallTime now) const;
  void review(const Gang& gang, WallTime now, std::vector<LogEntry>& entries);
  void add(const Gang& gang, const Pod& model, const Role& role, std::int32_t count,
           std::vector<LogEntry>& entries) const;
  void remove(const Role& role, std::size_t count, bool hands_over, std::vector<LogEntry>& entries) const;

  const Ledger& ledger_;
  bool times_out_ = true;
  std::set<std::string> unreviewed_;
  std::vector<std::string> evicted_;
  /// By gang and role, the most members that it has had since it started. Room is kept for each only once.
  absl::flat_hash_map<std::string, FlatMap<std::int32_t>> most_members_;
  std::set<std::pair<WallTime, std::string>> deadlines_;
};

}  // namespace troupe
