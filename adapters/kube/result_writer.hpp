#pragma once

#include <deque>

#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"
#include "core/explain/attempt_record.hpp"

namespace troupe {

/// Writes result annotations. Each pod is read first, to extend its result history within the annotation size limit.
class ResultWriter final : public Caller {
 public:
  /// Drops the record if too many are queued.
  void add(AttemptRecord record, Instant now);
  void clear();

  Instant next_due() const override { return queue_.next_due(); }
  std::optional<Call> next_call(Instant now) override;

 private:
  struct Entry {
    std::deque<AttemptRecord> records;
    /// Built from the pod as last read. It includes the first `covered` records.
    std::string patch;
    std::size_t covered = 0;
  };

  void on_reply(const std::string& uid, const HttpReply& reply, Instant now);
  static bool prepare(Entry& entry, std::string_view pod);
  void finish(const std::string& uid, std::size_t records, Instant now);

  std::map<std::string, Entry> entries_;
  std::size_t verdicts_ = 0;
  WorkQueue<std::string> queue_{write_retries};
  FailureLog failures_;
};

}  // namespace troupe
