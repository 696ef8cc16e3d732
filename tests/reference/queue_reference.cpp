#include "tests/reference/queue_reference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "tests/reference/reference.hpp"

namespace troupe::test::naive {
namespace {

constexpr std::array<std::string_view, 2> shared_resources{"cpu", "memory"};

struct Offer {
  const Queue* leaf;
  Reference after;
  Amounts load;
};

class QueueReference {
 public:
  explicit QueueReference(const std::vector<Object>& objects) : state_{objects, {}} {
    for (const auto& object : objects) {
      if (const auto* queue = as<Queue>(object)) queues_[queue->name] = *queue;
      if (const auto* group = as<PodGroup>(object)) groups_.push_back(*group);
      if (const auto* level = as<PriorityLevel>(object)) priorities_[level->name] = level->value;
      if (const auto* node = as<Node>(object)) {
        for (const auto name : shared_resources) total_[name] += node->allocatable.get(name);
      }
    }
    queues_["root"] = {.name = "root", .spec = {.parent = "", .capability = total_}};
  }

  std::map<std::string, std::string> play() {
    while (auto offer = offer_of(queues_.at("root"))) state_ = std::move(offer->after);
    std::map<std::string, std::string> places;
    for (const auto& pod : state_.pods()) places[pod.uid] = pod.node;
    return places;
  }

 private:
  std::vector<const Queue*> children_of(const Queue& parent) const {
    std::vector<const Queue*> children;
    for (const auto& [name, queue] : queues_) {
      if (queue.spec.parent == parent.name) children.push_back(&queue);
    }
    return children;
  }

  static std::int64_t requests_of(const Reference& state, const PodGroup& group, std::string_view name,
                                  bool with_waiting) {
    std::int64_t sum = 0;
    for (const auto& pod : state.pods()) {
      if (pod.membership->group == group.name && (with_waiting || !pod.node.empty()))
        sum += pod.demand->requests.get(name);
    }
    return sum;
  }

  enum class Figure : std::uint8_t { used, demand, held };

  std::int64_t figure(Figure which, const Reference& state, const Queue& queue, std::string_view name) const {
    std::int64_t sum = 0;
    for (const auto& group : groups_)
      sum += group.spec.queue == queue.name ? requests_of(state, group, name, which == Figure::demand) : 0;
    for (const auto* child : children_of(queue)) sum += figure(which, state, *child, name);
    const auto* most = queue.spec.capability.find(name);
    if (which == Figure::demand && most) return std::min(sum, *most);
    return which == Figure::held ? std::max(sum, queue.spec.guarantee.get(name)) : sum;
  }

  std::int64_t fair(const Queue& queue, std::string_view name) const {
    if (queue.name == "root") return total_.get(name);
    if (const auto* deserved = queue.spec.deserved.find(name)) return *deserved;
    const auto& parent = queues_.at(queue.spec.parent);
    auto pool = fair(parent, name);
    std::vector<std::array<Int128, 3>> sharers;
    for (const auto* sibling : children_of(parent)) {
      const auto demand = figure(Figure::demand, state_, *sibling, name);
      const auto guarantee = sibling->spec.guarantee.get(name);
      if (const auto* deserved = sibling->spec.deserved.find(name)) {
        pool -= std::max(guarantee, std::min(*deserved, demand));
      } else {
        sharers.push_back({sibling->spec.weight, guarantee, demand});
      }
    }
    // Whether the pool pays for λ = share / weight, with both sides multiplied by the weight.
    const auto is_affordable = [&](std::int64_t share) {
      Int128 sum = 0;
      for (const auto& [weight, guarantee, demand] : sharers)
        sum += std::max(guarantee * queue.spec.weight, std::min(share * weight, demand * queue.spec.weight));
      return sum <= Int128{pool} * queue.spec.weight;
    };
    std::int64_t share = 0;
    for (auto bit = std::int64_t{1} << 50U; bit > 0; bit /= 2) share += is_affordable(share + bit) ? bit : 0;
    return std::max(queue.spec.guarantee.get(name), std::min(share, figure(Figure::demand, state_, queue, name)));
  }

  bool keeps_limits(const Reference& after) const {
    for (const auto& [queue_name, queue] : queues_) {
      for (const auto& [name, most] : queue.spec.capability) {
        const auto held = figure(Figure::held, after, queue, name);
        if (held > most && held > figure(Figure::held, state_, queue, name)) return false;
      }
    }
    return true;
  }

  std::vector<const Pod*> members_of(const PodGroup& group, bool placed) const {
    std::vector<const Pod*> members;
    for (const auto& pod : state_.pods()) {
      if (pod.membership->group == group.name && pod.node.empty() != placed) members.push_back(&pod);
    }
    std::ranges::sort(members, {}, &Pod::name);
    return members;
  }

  std::optional<Offer> step_of(const PodGroup& group) const {
    auto lacking = std::max<std::int64_t>(1, group.spec.root.min - std::ssize(members_of(group, true)));
    Offer offer{&queues_.at(group.spec.queue), state_};
    for (const auto* pod : members_of(group, false)) {
      if (lacking == 0 || !offer.after.place(pod->uid)) continue;
      --lacking;
      for (const auto& [name, amount] : pod->demand->requests) offer.load[name] += amount;
    }
    return lacking == 0 && keeps_limits(offer.after) ? std::optional{std::move(offer)} : std::nullopt;
  }

  auto order_of(const PodGroup& group) const {
    long double share = 0;
    for (const auto name : shared_resources)
      share = std::max(share, static_cast<long double>(requests_of(state_, group, name, false)) / total_.get(name));
    return std::tuple{-priorities_.get(group.spec.priority_class),
                      std::ssize(members_of(group, true)) >= group.spec.root.min, share, group.created, group.name};
  }

  auto order_of(const Offer& offer, const Queue& level) const {
    const bool has_deserved =
        std::ranges::any_of(offer.load, [&](const auto& asked) { return level.spec.deserved.contains(asked.first); });
    bool exceeds = false;
    long double ratio = 0;
    for (const auto name : shared_resources) {
      const auto used = figure(Figure::used, state_, level, name);
      const auto share = fair(level, name);
      const bool governs = offer.load.contains(name) && (!has_deserved || level.spec.deserved.contains(name));
      exceeds |= governs && used + offer.load.get(name) > share;
      if (used > 0) ratio = std::max(ratio, share == 0 ? HUGE_VALL : static_cast<long double>(used) / share);
    }
    return std::tuple{exceeds, -offer.leaf->spec.priority, ratio, level.created, level.name};
  }

  std::optional<Offer> offer_of(const Queue& queue) const {
    std::optional<Offer> best;
    const Queue* best_child = nullptr;
    for (const auto* child : children_of(queue)) {
      auto offer = offer_of(*child);
      if (!offer || (best && order_of(*best, *best_child) < order_of(*offer, *child))) continue;
      best = std::move(offer);
      best_child = child;
    }
    std::vector<PodGroup> own;
    std::ranges::copy_if(groups_, std::back_inserter(own),
                         [&](const PodGroup& group) { return group.spec.queue == queue.name; });
    std::ranges::sort(own, {}, [&](const PodGroup& group) { return order_of(group); });
    for (auto group = own.begin(); !best && group != own.end(); ++group) best = step_of(*group);
    return best;
  }

  Reference state_;
  std::map<std::string, Queue> queues_;
  std::vector<PodGroup> groups_;
  FlatMap<std::int32_t> priorities_;
  Amounts total_;
};

}  // namespace

std::map<std::string, std::string> place_by_queues(const std::vector<Object>& objects) {
  return QueueReference{objects}.play();
}

}  // namespace troupe::test::naive
