#include "core/placement/plugins/plugins.hpp"
#include "core/placement/volume_matching.hpp"

namespace troupe {
namespace {

class VolumeRestrictions final : public Plugin {
 public:
  void pre_filter(const Subject& subject, Sieve& sieve) const override {
    if (const auto fault = fault_in_claims(subject)) sieve.hold_pod(*fault);
  }

  void filter(const Subject& subject, Sieve& sieve) const override {
    if (std::ranges::any_of(subject.constraints().disks, &InlineDisk::exclusive))
      sieve.reject(nodes_with_its_disks(subject, sieve.remaining()), "node(s) had no available disk", Cure::eviction);
    const auto exclusive = exclusive_claims(subject);
    if (exclusive.empty()) return;
    const bool in_use = std::ranges::any_of(
        exclusive, [&](const std::string& claim) { return subject.ledger.volumes().is_in_use(claim); });
    sieve.reject(in_use ? subject.nodes().all()
                        : subject.where_a_nominee(sieve.remaining(),
                                                  [&](const Pod& nominee, NodeId) { return minds(subject, nominee); }),
                 "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by "
                 "another pod",
                 Cure::eviction);
  }

  ChangeKinds retry_on() const override { return change::storage | change::pod_left; }
  bool is_cluster_wide() const override { return true; }

  bool minds(const Subject& subject, const Pod& other) const override {
    if (disks_conflict(subject.pod, other)) return true;
    if (subject.constraints().claims.empty()) return false;
    return std::ranges::any_of(other.constraints->claims, [&](const ClaimUse& use) {
      return std::ranges::count(exclusive_claims(subject), other.claim_key(use)) > 0;
    });
  }

 private:
  static bool disks_conflict(const Pod& a, const Pod& b) {
    const auto& wanted = a.constraints->disks;
    return std::ranges::find_first_of(wanted, b.constraints->disks, &InlineDisk::conflicts_with) != wanted.end();
  }

  static NodeSet nodes_with_its_disks(const Subject& subject, const NodeSet& nodes) {
    const auto conflicts = [&](const Pod* other) { return disks_conflict(subject.pod, *other); };
    auto taken = subject.where_a_nominee(nodes, [&](const Pod& nominee, NodeId) { return conflicts(&nominee); });
    taken |= nodes.where([&](NodeId node) {
      return subject.ledger.volumes().volume_uses_on(node) > 0 &&
             std::ranges::any_of(subject.nodes().pods_on(node), conflicts);
    });
    return taken;
  }

  static std::vector<std::string> exclusive_claims(const Subject& subject) {
    std::vector<std::string> keys;
    for (const auto* claim : claims_of(subject)) {
      if ((claim->terms.modes & access::read_write_once_pod) != 0) keys.push_back(claim->full_name());
    }
    return keys;
  }
};

}  // namespace

PluginPointer make_volume_restrictions() { return std::make_unique<VolumeRestrictions>(); }

}  // namespace troupe
