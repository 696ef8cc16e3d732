#pragma once

#include "adapters/kube/caller.hpp"

namespace troupe {

/// Asks the API server whether troupe may bind pods, so that it evicts none for a pod that it could not bind.
class BindPermission final : public Caller {
 public:
  /// False if a dry run or an extender makes binding none of its business. Cancel its calls before turning it off.
  void set_needed(bool needed);
  /// Asks again, unless the last answer is a second old at the most.
  void recheck(Instant now);

  /// A question is open.
  bool is_awaited() const { return is_awaited_; }
  /// True too if the server will not tell.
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
