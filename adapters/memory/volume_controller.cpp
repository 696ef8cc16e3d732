#include "adapters/memory/volume_controller.hpp"

#include <list>
#include <map>
#include <set>

namespace troupe {
namespace {

std::optional<std::vector<NodeTerm>> topology_for(const ObjectCache& cache, const Claim& claim,
                                                  const StorageClass& storage_class) {
  const auto* node = cache.get<Node>(Kind::node, claim.selected_node);
  if (!node)
    return storage_class.allowed_topologies.empty() ? std::nullopt : std::optional{storage_class.allowed_topologies};
  const auto* csi_node = cache.get<CsiNode>(Kind::csi_node, node->name);
  const auto* told = csi_node ? csi_node->topology_keys.find(storage_class.provisioner) : nullptr;
  auto keys = told ? *told : std::vector<std::string>{"topology.kubernetes.io/zone"};
  for (const auto& term : storage_class.allowed_topologies) {
    for (const auto& requirement : term.on_labels) keys.push_back(requirement.key);
  }
  Selector near;
  near.narrow(keys, Operator::in, node->labels);
  return near.requirements.empty() ? std::nullopt : std::optional{std::vector{NodeTerm{near.requirements}}};
}

/// The volumes that are free or reserved, smallest first, by the claim that they are reserved for or else by class.
class Stock {
 public:
  explicit Stock(const ObjectCache& cache) {
    auto volumes = cache.list(Kind::volume);
    std::ranges::stable_sort(volumes, {}, [](const Object& each) { return as<Volume>(each)->terms.bytes; });
    for (const auto& object : volumes) {
      const auto& volume = std::get<Shared<Volume>>(object);
      (volume->claim.empty() ? free_[volume->terms.storage_class]
                             : reserved_[cat(volume->claim.ns, "/", volume->claim.name)])
          .push_back(volume);
    }
  }

  std::optional<Volume> take(const Claim& claim, bool reserved_only) {
    auto found = take_first(reserved_[claim.full_name()],
                            [&](const Volume& each) { return each.claim.names(claim) && each.can_hold(claim); });
    if (found || reserved_only) return found;
    return take_first(free_[claim.terms.storage_class], [&](const Volume& each) { return each.suits(claim); });
  }

 private:
  using Shelf = std::list<Shared<Volume>>;

  template <class Predicate>
  static std::optional<Volume> take_first(Shelf& shelf, Predicate fits) {
    const auto found = std::ranges::find_if(shelf, [&](const Shared<Volume>& each) { return fits(*each); });
    if (found == shelf.end()) return std::nullopt;
    auto volume = **found;
    shelf.erase(found);
    return volume;
  }

  std::map<std::string, Shelf> free_;
  std::map<std::string, Shelf> reserved_;
};

}  // namespace

void settle_claims(ObjectCache& cache) {
  const auto claims = cache.list(Kind::claim);
  for (const auto& object : claims) {
    const auto& claim = *as<Claim>(object);
    const auto* named = claim.is_bound() ? nullptr : cache.get<Volume>(Kind::volume, claim.volume);
    if (named && (named->claim.empty() || named->claim.names(claim))) bind_claim(cache, claim, *named);
    // A manifest may say that a claim is bound, and leave the volume's side out.
    const auto* held = claim.is_bound() ? cache.get<Volume>(Kind::volume, claim.volume) : nullptr;
    if (held && held->claim.empty()) bind_claim(cache, claim, *held);
  }
  Stock stock{cache};
  for (const auto& object : claims) {
    const auto& claim = *as<Claim>(object);
    if (!claim.volume.empty() || claim.terminating) continue;
    const auto* storage_class = cache.get<StorageClass>(Kind::storage_class, claim.terms.storage_class);
    const bool delayed = storage_class && storage_class->delays_binding;
    if (auto volume = stock.take(claim, delayed)) {
      bind_claim(cache, claim, std::move(*volume));
    } else if (!delayed || !claim.selected_node.empty()) {
      provision(cache, claim);
    }
  }
}

void bind_claim(ObjectCache& cache, Claim claim, Volume volume) {
  volume.claim = {claim.ns, claim.name, claim.uid};
  volume.available = false;
  claim.volume = volume.name;
  claim.bind_completed = true;
  cache.put({Shared<Volume>{std::move(volume)}});
  cache.put({Shared<Claim>{std::move(claim)}});
}

void provision(ObjectCache& cache, const Claim& claim) {
  const auto* storage_class = cache.get<StorageClass>(Kind::storage_class, claim.terms.storage_class);
  if (!storage_class || !storage_class->provisions()) return;
  Volume volume{.name = cat("pvc-", claim.ns, "-", truncated(claim.name, 150), "-0"),
                .terms = claim.terms,
                .node_affinity = topology_for(cache, claim, *storage_class),
                .driver = storage_class->provisioner};
  while (cache.find(Kind::volume, volume.name)) volume.name += '0';
  volume.handle = volume.name;
  bind_claim(cache, claim, std::move(volume));
}

}  // namespace troupe
