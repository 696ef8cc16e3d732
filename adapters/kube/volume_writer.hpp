#pragma once

#include "adapters/cache/object_cache.hpp"
#include "adapters/kube/api.hpp"
#include "adapters/kube/caller.hpp"
#include "core/binding/writes.hpp"

namespace troupe {

/// Sets `claimRef` on PVs and the selected-node annotation on PVCs. Each patch has a resourceVersion precondition, so
/// it cannot take a volume or claim that someone else has just taken.
class VolumeWriter final : public Caller {
 public:
  explicit VolumeWriter(const ObjectCache& cache) : cache_{cache} {}

  void add(VolumeWrite write, Instant now);
  void clear();
  std::vector<VolumeFailure> take_failures() { return std::exchange(failures_, {}); }

  Instant next_due() const override { return queue_.next_due(); }
  std::optional<Call> next_call(Instant now) override;

 private:
  void end(std::uint64_t ticket, std::string failure = {});

  const ObjectCache& cache_;
  absl::flat_hash_map<std::uint64_t, VolumeWrite> writes_;
  WorkQueue<std::uint64_t> queue_{write_retries};
  std::uint64_t tickets_ = 0;
  std::vector<VolumeFailure> failures_;
};

}  // namespace troupe
