#pragma once

#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"
#include "core/events/event.hpp"

namespace troupe {

/// Writes events, and gives up on one after a few tries.
class EventWriter final : public Caller {
 public:
  explicit EventWriter(std::string instance) : instance_{std::move(instance)} {}

  void add(const EventWrite& write, Instant now);
  void clear();
  bool idle() const { return entries_.empty(); }

  Instant next_due() const override { return queue_.next_due(); }
  std::optional<Call> next_call(Instant now) override;

 private:
  struct Entry {
    EventWrite write;
    /// Whether the Event is believed to exist, in which case a repeat only patches its series.
    bool exists = false;
  };

  void on_reply(std::int64_t serial, std::int32_t count_sent, const HttpReply& reply, Instant now);

  std::string instance_;
  /// By serial, so that the writes of one series go one after the other.
  absl::flat_hash_map<std::int64_t, Entry> entries_;
  WorkQueue<std::int64_t> queue_{write_retries};
  FailureLog failures_;
};

}  // namespace troupe
