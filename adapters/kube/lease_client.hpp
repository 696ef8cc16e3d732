#pragma once

#include <deque>

#include "adapters/kube/caller.hpp"
#include "core/election/elector.hpp"

namespace troupe {

/// Reads and writes Leases. It never retries: the election does.
class LeaseClient final : public Caller {
 public:
  void add(const LeaseCall& call, std::function<void(LeaseReply)> on_reply);

  Instant next_due() const override { return waiting_.empty() ? never : Instant::min(); }
  std::optional<Call> next_call(Instant now) override;

 private:
  std::deque<Call> waiting_;
};

}  // namespace troupe
