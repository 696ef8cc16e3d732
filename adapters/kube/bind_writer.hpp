#pragma once

#include <map>

#include "adapters/cache/object_cache.hpp"
#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"
#include "core/binding/writes.hpp"

namespace troupe {

struct OpenBind {
  Binding binding;
  /// The server has confirmed it, and only the watch has yet to.
  bool landed = false;
  /// It was refused as a conflict, or failed at the extender, so the pod must be read to learn where it stands.
  std::string conflict;
  /// An attempt had no clear answer, and may still be carried out until then.
  Instant in_doubt_until = Instant::min();
  /// The pod has been told of an error.
  bool is_reported = false;
};

/// By pod UID: binds that are neither seen on the watch nor surely failed. It outlives an adapter that crashes.
/// Sorted, so that the next adapter takes them up in the same order in every run.
using OpenBinds = std::map<std::string, OpenBind>;

/// Sends binds, and keeps at each until its outcome is certain.
class BindWriter final : public Caller {
 public:
  /// Takes up the binds that an earlier writer left open.
  BindWriter(OpenBinds& open, const ObjectCache& cache, Instant now);

  void add(Binding binding, Instant now);
  /// Those added since the last call that the extender is to make.
  std::vector<Binding> take_extender_binds() { return std::exchange(for_extender_, {}); }
  /// `error` is empty if the extender has bound the pod. Otherwise it may yet do so, for as long as `doubt`.
  void extender_replied(const Pod& pod, std::string error, Duration doubt, Instant now);
  /// From the cache.
  void pod_changed(const Pod& pod, bool removed);
  /// Forgets every bind. Those in flight run their course unheard.
  void clear();

  /// Those whose pod is still unbound in the cache. It drops the others, so call it only when the cache is whole.
  std::vector<Binding> unsettled();
  std::vector<BindResult> take_results() { return std::exchange(results_, {}); }
  /// Whether a bind has had 403 since the last call.
  bool take_forbidden() { return std::exchange(was_forbidden_, false); }

  /// So many wait for a connection that the server will be busy for a while.
  bool is_backed_up(Instant now) const { return queue_.is_backed_up(96, now); }

  Instant next_due() const override { return queue_.next_due(); }
  std::optional<Call> next_call(Instant now) override;

 private:
  void on_bind_reply(OpenBind& bind, const HttpReply& reply, Instant now);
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
