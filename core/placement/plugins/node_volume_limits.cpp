#include "core/placement/plugins/plugins.hpp"
#include "core/placement/volume_matching.hpp"

namespace troupe {
namespace {

/// By driver, the distinct volumes: each is its handle or, if it has none yet, its claim.
using VolumesByDriver = std::map<std::string_view, std::set<std::pair<std::string_view, const Claim*>>>;

void add_volumes_of(const Pod& pod, const Catalog& catalog, VolumesByDriver& volumes) {
  for (const auto& disk : pod.constraints->disks) {
    if (!disk.driver.empty()) volumes[disk.driver].emplace(disk.id, nullptr);
  }
  for (const auto& use : pod.constraints->claims) {
    const auto* claim = catalog.find<Claim>(pod.claim_key(use));
    if (!claim) continue;
    if (const auto* volume = catalog.find<Volume>(claim->volume)) {
      if (!volume->driver.empty()) volumes[volume->driver].emplace(volume->handle, nullptr);
    } else if (const auto* storage_class = catalog.find<StorageClass>(claim->terms.storage_class)) {
      volumes[storage_class->driver].emplace("", claim);
    }
  }
}

VolumesByDriver volumes_on(const Subject& subject, NodeId node) {
  VolumesByDriver volumes;
  const auto add = [&](const Pod& pod) { add_volumes_of(pod, subject.catalog(), volumes); };
  for (const auto* pod : subject.nodes().pods_on(node)) add(*pod);
  subject.for_each_nominee_on(node, add);
  for (const auto* attachment : subject.ledger.volumes().attachments_on(subject.nodes().name(node))) {
    const auto* volume = subject.catalog().find<Volume>(attachment->volume);
    if (volume && !volume->driver.empty()) volumes[attachment->driver].emplace(volume->handle, nullptr);
  }
  return volumes;
}

bool exceeds_limit(const Subject& subject, const VolumesByDriver& wanted, NodeId node) {
  const auto& name = subject.nodes().name(node);
  const auto* csi_node = subject.catalog().find<CsiNode>(name);
  if (!csi_node) return false;
  const auto& book = subject.ledger.volumes();
  auto at_most = book.volume_uses_on(node) + book.attachments_on(name).size();
  subject.for_each_nominee_on(node, [&](const Pod& nominee) {
    at_most += nominee.constraints->claims.size() + nominee.constraints->disks.size();
  });
  return std::ranges::any_of(wanted, [&](const auto& entry) {
    const auto& [driver, volumes] = entry;
    const auto* limit = csi_node->limits.find(driver);
    // The bound spares most nodes a walk over their pods.
    if (!limit || std::cmp_less_equal(at_most + volumes.size(), *limit)) return false;
    auto attached = std::move(volumes_on(subject, node)[driver]);
    const auto before = attached.size();
    attached.insert(volumes.begin(), volumes.end());
    return attached.size() > before && std::cmp_greater(attached.size(), *limit);
  });
}

class NodeVolumeLimits final : public Plugin {
 public:
  void filter(const Subject& subject, Sieve& sieve) const override {
    VolumesByDriver wanted;
    add_volumes_of(subject.pod, subject.catalog(), wanted);
    if (wanted.empty()) return;
    constexpr auto counted_from = bit_of(Kind::csi_node) | bit_of(Kind::volume_attachment) | bit_of(Kind::claim) |
                                  bit_of(Kind::volume) | bit_of(Kind::storage_class);
    if (const auto unlisted = subject.catalog().hold_for(counted_from)) sieve.hold_pod(*unlisted);
    sieve.reject(sieve.remaining().where([&](NodeId node) { return exceeds_limit(subject, wanted, node); }),
                 "node(s) exceed max volume count", Cure::eviction);
  }

  /// A placed pod may bring along the very volume that the waiting one needs.
  ChangeKinds retry_on() const override { return change::storage | change::pod_left | change::pod_placed; }
  bool is_cluster_wide() const override { return true; }

  bool minds(const Subject& subject, const Pod& other) const override {
    return subject.constraints().has_volumes() && other.constraints->has_volumes();
  }
};

}  // namespace

PluginPointer make_node_volume_limits() { return std::make_unique<NodeVolumeLimits>(); }

}  // namespace troupe
