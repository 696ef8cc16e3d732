#pragma once

#include "adapters/kube/caller.hpp"

namespace troupe {

/// Checks with a SelfSubjectAccessReview that troupe may bind pods, so that it never evicts for a pod it cannot bind.
class BindPermission final : public Caller {
 public:
  /// Pass false if troupe does not bind, as in a dry run or when an extender does. Cancel the calls in flight first.
  void set_needed(bool needed);
  /// Checks again, unless the last result is under a second old.
  void recheck(Instant now);

  /// A check is pending.
  bool is_awaited() const { return is_awaited_; }
  /// Also true if the server has never given a verdict.
  bool is_granted() const { return is_granted_; }

  Instant next_due() const override { return due_; }
  std::optional<Call> next_call(Instant now) override;

 private:
  void on_reply(const HttpReply& reply, Instant now);

  bool is_needed_ = false;
  bool is_awaited_ = false;
  bool is_granted_ = true;
  bool is_asking_ = false;
  Instant due_ = never;
  Instant fresh_until_ = Instant::min();
};

}  // namespace troupe
