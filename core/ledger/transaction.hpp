#pragma once

#include "core/ledger/ledger.hpp"

namespace troupe {

/// Changes to a ledger that are not in its log, and are undone when the transaction ends. Apply no log entry meanwhile.
class Transaction {
 public:
  using Mark = std::size_t;

  explicit Transaction(Ledger& ledger) : ledger_{ledger} {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { rollback(0); }

  /// The pod must be waiting.
  void assign(const Assignment& assignment);
  void nominate(const Nomination& nomination);
  void reserve(const Reserved& reserved) { swap(reserved, Reserved{ledger_.reserved()}); }
  /// For these two the pod must be placed.
  void mark_evicting(const std::string& uid);
  void remove(const PodRecord& record);
  /// The pod must have been removed from that row in this transaction.
  void put_back(const PodRecord& record, NodeId row);
  /// As if the claims of the pods that have gone had been freed already.
  void free_draining_claims();

  /// As if the watch had said so. A pod that it changes must not be assumed, and no pod may be assigned or removed yet.
  void suppose(const ObjectChange& change);
  void suppose(const Enqueued& enqueued) {
    swap(enqueued, Enqueued{enqueued.gang, ledger_.queues().find(enqueued.gang)->admitted});
  }

  Mark mark() const { return undo_.size(); }
  void rollback(Mark mark) {
    for (; undo_.size() > mark; undo_.pop_back()) {
      undo_.back().second();
      ledger_.version_ = undo_.back().first;
    }
  }

 private:
  void swap(const LogEntry& entry, LogEntry undone);
  void promise(const ClaimChoice& choice);
  NodeId take_off(const PodRecord& placed);
  void put_on(const PodRecord& removed, NodeId row);

  Ledger& ledger_;
  /// With the ledger's version from before the change.
  std::vector<std::pair<std::uint64_t, std::function<void()>>> undo_;
};

}  // namespace troupe
