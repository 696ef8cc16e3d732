#pragma once

#include <map>

#include "adapters/cache/object_cache.hpp"
#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"
#include "core/binding/writes.hpp"

namespace troupe {

struct OpenBind {
  Binding binding;
  /// The bind has succeeded, but the watch does not show it yet.
  bool landed = false;
  /// The error after a 409 or an extender failure. If set, the pod must be read to see whether it is bound.
  std::string conflict;
  /// An attempt had no clear result, and may still be applied until this time.
  Instant in_doubt_until = Instant::min();
  /// An error has already been reported for the pod.
  bool is_reported = false;
  bool is_gate_lifted = false;
};

/// By pod UID: binds that the watch has not shown and that have not definitely failed. Survives an adapter crash.
/// Sorted, so that the next adapter resumes them in a deterministic order.
using OpenBinds = std::map<std::string, OpenBind>;

/// Sends binds, and retries each until its outcome is certain.
class BindWriter final : public Caller {
 public:
  /// Resumes the binds that an earlier writer left open.
  BindWriter(OpenBinds& open, const ObjectCache& cache, Instant now);

  void add(Binding binding, Instant now);
  /// The binds added since the last call that an extender must make.
  std::vector<Binding> take_extender_binds() { return std::exchange(for_extender_, {}); }
  /// `error` is empty if the extender has bound the pod. Otherwise it may still do so, for as long as `doubt`.
  void extender_replied(const Pod& pod, std::string error, Duration doubt, Instant now);
  /// Call it for each pod event from the cache.
  void pod_changed(const Pod& pod, bool removed);
  /// Forgets every bind. Requests in flight are not cancelled, and their replies are ignored.
  void clear();

  /// The binds whose pod is still unbound in the cache. Drops the others, so call it only when the cache is synced.
  std::vector<Binding> unsettled();
  std::vector<BindResult> take_results() { return std::exchange(results_, {}); }
  /// Whether a bind has had 403 since the last call.
  bool take_forbidden() { return std::exchange(was_forbidden_, false); }

  /// Whether so many binds are queued that the API server will be busy for a while.
  bool is_backed_up(Instant now) const { return queue_.is_backed_up(96, now); }

  Instant next_due() const override { return queue_.next_due(); }
  std::optional<Call> next_call(Instant now) override;

 private:
  void on_bind_reply(OpenBind& bind, const HttpReply& reply, Instant now);
  void on_gate_reply(OpenBind& bind, const HttpReply& reply, Instant now);
  void on_pod_read(OpenBind& bind, const HttpReply& reply, Instant now);
  void retry(OpenBind& bind, const HttpReply& reply, Instant now);
  void refuse(OpenBind& bind, std::string cause, Instant now);
  void report(OpenBind& bind, std::string cause);
  void confirm(OpenBind& bind, const std::string& node);
  void close(const OpenBind& bind, BindOutcome outcome, std::string detail = {});

  OpenBinds& open_;
  const ObjectCache& cache_;
  WorkQueue<std::string> queue_{write_retries};
  std::vector<BindResult> results_;
  std::vector<Binding> for_extender_;
  FailureLog failures_;
  bool was_forbidden_ = false;
};

}  // namespace troupe
