#pragma once

#include "adapters/cache/object_cache.hpp"
#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"
#include "core/binding/writes.hpp"
#include "runtime/environment.hpp"

namespace troupe {

/// Patches the status of pending pods. Each patch has a resourceVersion precondition, so one that arrives late cannot
/// mark a bound pod as unscheduled.
class StatusWriter final : public Caller {
 public:
  StatusWriter(const ObjectCache& cache, const Environment& environment) : cache_{cache}, environment_{environment} {}

  /// Replaces what is still unsent for the pod.
  void set(StatusWrite write, Instant now);
  void cancel(const std::string& uid);
  /// Call it for each pod event from the cache.
  void pod_changed(const Pod& pod, bool removed);
  void clear();
  /// The writes that the cache does not show yet.
  std::vector<StatusWrite> unsettled() const;

  Instant next_due() const override { return queue_.next_due(); }
  std::optional<Call> next_call(Instant now) override;

 private:
  struct Entry {
    StatusWrite wanted;
    bool written = false;
    bool is_gate_lifted = false;
    /// The cached resourceVersion at the last successful write, and the one that the write returned. While the cache
    /// still has the first, it is stale.
    std::string stale_version;
    std::string own_version;
  };

  void on_gate_lifted(const std::string& uid, const std::string& cached_version, const HttpReply& reply, Instant now);
  void on_reply(const StatusWrite& sent, const std::string& cached_version, const HttpReply& reply, Instant now);

  const ObjectCache& cache_;
  const Environment& environment_;
  absl::flat_hash_map<std::string, Entry> entries_;
  WorkQueue<std::string> queue_{write_retries};
  FailureLog failures_;
};

}  // namespace troupe
