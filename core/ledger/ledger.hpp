#pragma once

#include <optional>
#include <string_view>

#include <absl/container/flat_hash_map.h>

#include "core/ledger/changes.hpp"
#include "core/ledger/log.hpp"
#include "core/ledger/node_table.hpp"

namespace troupe {

struct PodRecord {
  Shared<Pod> pod;
  /// The row on which it takes up room, bound or assumed.
  std::optional<NodeId> row;
  /// The log number at which the pod last changed in a way that plugins read.
  Sequence changed_at = 0;

  bool assumed() const { return row && pod->node.empty(); }
  bool waiting() const { return !row && pod->needs_node(); }
};

/// What is where. The binder's ledger is the truth; others follow its log.
class Ledger {
 public:
  Ledger() = default;
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  /// Adds what the entry did to `changes`.
  void apply(const LogEntry& entry, Changes& changes);
  /// Throws std::logic_error unless the span starts where this ledger is.
  Changes apply(const LogSpan& span);
  /// Brings an empty ledger to this one's state.
  LogSpan snapshot() const;

  Sequence sequence() const { return sequence_; }
  const NodeTable& nodes() const { return nodes_; }
  const PodRecord* find_pod(std::string_view uid) const;
  std::size_t placed_count() const { return placed_count_; }
  std::size_t assumed_count() const { return assumed_count_; }
  /// Changes with anything that a plugin can see, trials included.
  std::uint64_t version() const { return version_; }

  /// Placements that are not in the log, and are undone when the trial ends. Apply nothing meanwhile.
  class Trial {
   public:
    explicit Trial(Ledger& ledger) : ledger_{ledger} {}
    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;
    ~Trial() { undo_to(0); }

    /// The pod must be waiting.
    void place(std::string_view uid, const std::string& node);
    std::size_t size() const { return placed_.size(); }
    void undo_to(std::size_t size);

   private:
    Ledger& ledger_;
    std::vector<PodRecord*> placed_;
  };

 private:
  void put(const Shared<Node>& node, Changes& changes);
  void remove(const Shared<Node>& node, Changes& changes);
  void put(const Shared<Pod>& pod, Changes& changes);
  void remove(const Shared<Pod>& pod, Changes& changes);
  PodRecord* record_of(std::string_view uid);
  NodeId occupy(PodRecord& record, const std::string& node);
  NodeId vacate(PodRecord& record);

  NodeTable nodes_;
  /// Each key points into its record's pod.
  absl::flat_hash_map<std::string_view, PodRecord> pods_;
  Sequence sequence_ = 0;
  std::uint64_t version_ = 0;
  std::size_t placed_count_ = 0;
  std::size_t assumed_count_ = 0;
};

}  // namespace troupe
