#pragma once

#include <stdexcept>

#include "core/ledger/ledger.hpp"
#include "tests/faults/network.hpp"

namespace troupe::test {

template <class... Pieces>
void insist(bool holds, const Pieces&... otherwise) {
  if (!holds) throw std::runtime_error{cat(otherwise...)};
}

/// Checks the invariants of docs/architecture.md by counting the API server's objects from scratch.
class Auditor {
 public:
  /// Both arguments must outlive the auditor.
  Auditor(const ApiServer& server, const Network& network) : server_{server}, network_{network} {}

  /// Call it after the tenants have acted and before the network delivers anything more. `is_rebuilding` is whether
  /// troupe may have dropped unsent writes, or had a bind refused.
  void follow(bool is_rebuilding);

  /// troupe may not have seen a change yet, so each limit counts at its highest since the pod was created.
  void check_bind(const Json& pod);
  void check_write(const std::string& identity, const HttpRequest& request, KindSet listed) const;
  void check_eviction(const Json& pod, bool is_delete);

  // Checks for when the faults have stopped and troupe has gone idle.
  void check_gangs() const;
  void check_evictions() const;
  void check_books(const Ledger& ledger) const;
  /// Checks the totals and requests that fair shares are computed from.
  void check_shares(const Ledger& ledger) const;
  void check_all_run() const;

 private:
  struct Gang {
    /// May run below minMember: a user deleted one of its pods, or its binds or evictions may have failed part-way.
    bool is_excused = false;
    WallTime changed_at;
    /// The lowest minMember that troupe may have seen at a bind: new pods can arrive before their recreated PodGroup.
    std::int64_t minimum = max_amount;
  };

  void check_rack(const Json& pod) const;
  /// Those that the pod's node has been in since the pod was created, with an empty name if the node was gone.
  std::set<std::string> racks_of(const Json& pod) const;
  std::int64_t running_in(std::string_view group) const;
  std::int64_t cores_of(const std::function<bool(const Json&)>& counts) const;
  /// `limit_in` is given null for an absent object.
  std::int64_t highest_limit(Kind kind, const std::string& name, const Json& pod,
                             const std::function<std::int64_t(const Json&)>& limit_in) const;

  const ApiServer& server_;
  const Network& network_;
  /// By pod UID: the resourceVersion of each kind that troupe had received when the pod was created.
  std::map<std::string, std::map<Kind, std::int64_t>> horizons_;
  std::map<std::string, Gang> gangs_;
  /// The pods that troupe has begun to evict.
  std::set<std::string> victims_;
  /// UIDs of the pods that ran when another member was deleted to end their gang.
  std::set<std::string> left_behind_;
  std::size_t pod_changes_read_ = 0;
  WallTime rebuilt_at_;
};

}  // namespace troupe::test
