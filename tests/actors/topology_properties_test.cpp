#include <numeric>

#include "tests/support/racks.hpp"
#include "tests/support/seeded_random.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

/// A small random network with a gang of members of one CPU, and the best answers by trying everything.
class RackProblem {
 public:
  /// Slices whole from the nodes up, negated; domains from the widest down; room from the nodes up.
  using Cost = std::array<int, 9>;
  /// By node, how many members it has.
  using Counts = std::vector<int>;

  RackProblem(unsigned seed, bool is_full) : dice_{seed} {
    for (const std::string rack : {"a1", "a2", "b1", "b2"}) {
      for (int i = dice_.between(0, 2); i > 0 && sites_.size() < 6; --i) add_node(rack, i, is_full);
    }
    size_ = dice_.between(1, is_full ? 3 : 2);
    count_ = size_ * dice_.between(size_ == 1 ? 2 : 1, 6 / size_);
    tier_ = dice_.between(1, 3);
    slice_tier_ = size_ == 1 ? 3 : dice_.between(0, 3);
  }

  std::vector<Object> objects() const {
    const auto request = [](int tier) {
      constexpr std::array levels{"kubernetes.io/hostname", "rack", "block", "rack, mode: soft"};
      return cat("networkTopology: {highestTierName: ", levels.at(tier), "}");
    };
    const auto parts =
        size_ == 1 ? "" : cat("{name: s, subGroupSize: ", size_, ", matchLabelKeys: [s], ", request(slice_tier_), "}");
    auto all = objects_;
    all.insert(all.end(), {blocks_and_racks(), priority_class("high", 9),
                           group("g", cat("minMember: ", count_, ", priorityClassName: high, ", request(tier_),
                                          ", subGroupPolicy: [", parts, "]"))});
    for (int i = 0; i < count_; ++i) all.push_back(member("g", i).cpu(1).labels(cat("s: '", i / size_, "'")));
    return all;
  }

  std::optional<Cost> least_cost() const {
    std::optional<Cost> least;
    for_each_placement(
        false, [&](const Counts& counts) { least = std::min(least.value_or(cost_of(counts)), cost_of(counts)); });
    return least;
  }

  std::optional<int> fewest_victims() const {
    std::optional<int> fewest;
    for_each_placement(true, [&](const Counts& counts) {
      int victims = 0;
      for (std::size_t i = 0; i < sites_.size(); ++i) {
        auto room = sites_[i].room;
        for (auto largest = sites_[i].pods.rbegin(); room < counts[i]; ++victims) room += *largest++;
      }
      fewest = std::min(fewest.value_or(victims), victims);
    });
    return fewest;
  }

  /// Nothing unless all members have a node. Each slice is checked as it really lies.
  std::optional<Cost> cost_in(World& world) const {
    Counts counts(sites_.size());
    std::vector<std::size_t> places;
    for (int i = 0; i < count_; ++i) {
      const auto site =
          std::ranges::find(sites_, world.node_of(cat("g-", i)), [](const Site& each) { return each.path[0]; });
      if (site == sites_.end()) return std::nullopt;
      ++counts[places.emplace_back(site - sites_.begin())];
    }
    CHECK(is_allowed(counts));
    auto cost = cost_of(counts);
    for (int tier = 0; tier < 3 && size_ > 1; ++tier) {
      cost.at(tier) = 0;
      for (int first = 0; first < count_; first += size_) {
        std::set<std::string> domains;
        for (const auto place : std::span{places}.subspan(first, size_)) domains.insert(sites_[place].path.at(tier));
        CHECK((domains.size() == 1 || tier < slice_tier_));
        cost.at(tier) -= domains.size() == 1 ? 1 : 0;
      }
    }
    return cost;
  }

 private:
  struct Site {
    /// The node, its rack and its block.
    std::array<std::string, 3> path;
    int room = 0;
    /// The CPUs of those that may be evicted.
    std::multiset<int> pods;
  };

  void add_node(const std::string& rack, int index, bool is_full) {
    auto& site = sites_.emplace_back(Site{{cat(rack, "-", index), rack, rack.substr(0, 1)}, dice_.between(1, 5)});
    objects_.push_back(node(site.path[0]).cpu(site.room).labels(cat("rack: ", rack, ", block: ", site.path[2])));
    while (is_full && site.room > 0 && !dice_.one_in(8)) {
      const auto cores = *site.pods.insert(dice_.between(1, std::min(3, site.room)));
      site.room -= cores;
      objects_.push_back(pod(cat("old-", objects_.size())).cpu(cores).on(site.path[0]));
    }
  }

  std::map<std::string, int> by_domain(const Counts& counts, int tier) const {
    std::map<std::string, int> sums;
    for (std::size_t i = 0; i < sites_.size(); ++i) {
      if (counts[i] > 0) sums[sites_[i].path.at(tier)] += counts[i];
    }
    return sums;
  }

  bool is_allowed(const Counts& counts) const {
    const auto is_whole = [&](const auto& domain) { return domain.second % size_ == 0; };
    return (tier_ == 3 || by_domain(counts, tier_).size() == 1) &&
           (slice_tier_ == 3 || std::ranges::all_of(by_domain(counts, slice_tier_), is_whole));
  }

  Cost cost_of(const Counts& counts) const {
    Cost cost{};
    for (int tier = 0; tier < 3; ++tier) {
      for (const auto& [name, members] : by_domain(counts, tier)) {
        cost.at(tier) -= size_ > 1 ? members / size_ : 0;
        ++cost.at(5 - tier);
        for (const auto& site : sites_) cost.at(6 + tier) += site.path.at(tier) == name ? site.room : 0;
      }
    }
    return cost;
  }

  void for_each_placement(bool with_evictions, const std::function<void(const Counts&)>& visit) const {
    Counts counts(sites_.size());
    const std::function<void(std::size_t, int)> choose = [&](std::size_t next, int left) {
      if (next == sites_.size()) {
        if (left == 0 && is_allowed(counts)) visit(counts);
        return;
      }
      const auto& site = sites_[next];
      const auto room = site.room + (with_evictions ? std::reduce(site.pods.begin(), site.pods.end()) : 0);
      for (counts[next] = 0; counts[next] <= std::min(left, room); ++counts[next])
        choose(next + 1, left - counts[next]);
      counts[next] = 0;
    };
    choose(0, count_);
  }

  SeededRandom dice_;
  std::vector<Site> sites_;
  std::vector<Object> objects_;
  int size_ = 1;
  int count_ = 0;
  /// 3 if none is required.
  int tier_ = 3;
  int slice_tier_ = 3;
};

TEST_CASE("on small networks the placement is the best there is", "[actors]") {
  int placed = 0;
  for (unsigned seed = 1; seed <= 300; ++seed) {
    CAPTURE(seed);
    const RackProblem problem{seed, false};
    World world{problem.objects()};
    world.start();
    world.run_for(1s);
    const auto cost = problem.cost_in(world);
    CHECK(cost == problem.least_cost());
    placed += cost ? 1 : 0;
  }
  CHECK(placed > 150);
}

TEST_CASE("on small full networks a gang evicts the fewest pods that make room", "[actors]") {
  std::size_t evictions = 0;
  for (unsigned seed = 1; seed <= 300; ++seed) {
    CAPTURE(seed);
    const RackProblem problem{seed, true};
    World world{problem.objects()};
    world.start();
    world.run_for(1min);
    const auto fewest = problem.fewest_victims();
    CHECK(problem.cost_in(world).has_value() == fewest.has_value());
    CHECK(std::ssize(world.cluster.evictions()) == fewest.value_or(0));
    evictions += world.cluster.evictions().size();
  }
  CHECK(evictions > 200);
}

}  // namespace

}  // namespace troupe::test
