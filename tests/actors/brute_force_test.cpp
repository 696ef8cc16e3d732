#include <catch2/catch.hpp>

#include "tests/support/queues.hpp"
#include "tests/support/seeded_random.hpp"
#include "tests/support/world.hpp"

// Small seeded clusters, on which every assignment and every set of victims can be tried.

namespace troupe::test {
namespace {

constexpr int nowhere = -1;
int zone_of(int node) { return node % 2; }

struct Member {
  int cores = 1;
  int zone = nowhere;
  /// The members whose zone it must share, and whose node it must not.
  int near = nowhere;
  int apart_from = nowhere;
};

struct PendingGang {
  std::vector<Member> members;
  int minimum = 1;

  static PendingGang random(SeededRandom& dice, int size, bool with_affinity) {
    PendingGang gang{{}, dice.one_in(3) ? dice.between(1, size) : size};
    for (int i = 0; i < size; ++i) {
      auto& member = gang.members.emplace_back(dice.between(1, 5));
      if (dice.one_in(5)) member.zone = dice.between(0, 1);
      // Towards later members, which troupe tries later.
      if (with_affinity && i + 1 < size && dice.one_in(3)) member.near = dice.between(i + 1, size - 1);
      if (with_affinity && i > 0 && dice.one_in(4)) member.apart_from = dice.between(0, i - 1);
    }
    return gang;
  }

  void add_to(World& world, std::string_view spec) const {
    world.put(group("new", cat("minMember: ", minimum, ", ", spec)));
    for (int i = 0; i < std::ssize(members); ++i) {
      const auto& [cores, zone, near, apart_from] = members[i];
      auto made = member("new", i).cpu(cores).labels(cat("app: m", i));
      if (zone != nowhere) made.spec(cat("nodeSelector: {zone: z", zone, "}"));
      if (near != nowhere) made.must("podAffinity", over(cat("m", near), "zone"));
      if (apart_from != nowhere) made.must("podAntiAffinity", over(cat("m", apart_from), "kubernetes.io/hostname"));
      world.put(made);
    }
  }

  bool holds(const std::vector<int>& nodes, std::vector<int> free) const {
    for (int i = 0; i < std::ssize(members); ++i) {
      const auto& [cores, zone, near, apart_from] = members[i];
      if (nodes[i] == nowhere) continue;
      free[nodes[i]] -= cores;
      if (free[nodes[i]] < 0 || (zone != nowhere && zone != zone_of(nodes[i])) ||
          (near != nowhere && (nodes[near] == nowhere || zone_of(nodes[near]) != zone_of(nodes[i]))) ||
          (apart_from != nowhere && nodes[apart_from] == nodes[i]))
        return false;
    }
    return std::ssize(members) - std::ranges::count(nodes, nowhere) >= minimum;
  }

  bool fits(const std::vector<int>& free) const {
    for (std::vector<int> nodes(members.size(), nowhere); !holds(nodes, free);) {
      auto digit = nodes.begin();
      for (; digit != nodes.end() && ++*digit == std::ssize(free); ++digit) *digit = nowhere;
      if (digit == nodes.end()) return false;
    }
    return true;
  }

  std::vector<int> nodes_in(World& world) const {
    std::vector<int> nodes;
    for (int i = 0; i < std::ssize(members); ++i) {
      const auto& name = world.node_of(cat("new-", i));
      nodes.push_back(name.empty() ? nowhere : name.back() - '0');
    }
    return nodes;
  }
};

std::vector<int> add_nodes(World& world, SeededRandom& dice, int count) {
  std::vector<int> cores;
  for (int i = 0; i < count; ++i)
    world.put(node(cat("n", i)).cpu(cores.emplace_back(dice.between(3, 8))).labels(cat("zone: z", zone_of(i))));
  return cores;
}

TEST_CASE("a gang starts if and only if some assignment of its members fits", "[actors]") {
  int started = 0;
  for (unsigned seed = 1; seed <= 400; ++seed) {
    CAPTURE(seed);
    SeededRandom dice{seed};
    World world;
    const auto cores = add_nodes(world, dice, dice.between(2, 4));
    const auto gang = PendingGang::random(dice, dice.between(2, 6), seed % 2 == 0);
    gang.add_to(world, "");
    world.start();
    world.run_for(1s);
    REQUIRE(world.running().empty() == !gang.fits(cores));
    if (world.running().empty()) continue;
    REQUIRE(gang.holds(gang.nodes_in(world), cores));
    ++started;
  }
  CHECK((started > 100 && started < 380));
}

/// Full nodes, whose jobs are in the queue of the pending gang or in one that has borrowed.
class FullCluster {
 public:
  /// A bit for each running pod.
  using PodSet = unsigned;

  FullCluster(World& world, SeededRandom& dice) : free_{add_nodes(world, dice, dice.between(2, 3))} {
    for (int attempt = 0; attempt < 30 && pods_.size() < 8; ++attempt) {
      const int node = dice.between(0, static_cast<int>(free_.size()) - 1);
      const int cores = dice.between(1, 3);
      if (free_[node] < cores) continue;
      free_[node] -= cores;
      if (jobs_.empty() || !dice.one_in(3))
        jobs_.push_back({.has_borrowed = !dice.one_in(3), .is_urgent = dice.one_in(4)});
      auto& job = jobs_.back();
      job.minimum += job.pods == 0 || dice.one_in(2) ? 1 : 0;
      job.pods |= 1U << pods_.size();
      const bool is_protected = dice.one_in(10);
      protected_ |= is_protected ? 1U << pods_.size() : 0;
      auto made = member(cat("old", jobs_.size()), static_cast<int>(pods_.size())).cpu(cores).on(cat("n", node));
      world.put(made.labels(is_protected ? "volcano.sh/preemptable: 'false'" : ""));
      pods_.push_back({node, cores});
      borrowed_ += job.has_borrowed ? cores : 0;
    }
    deserved_ = dice.between(0, borrowed_);
    world.put(priority_class("high", 9));
    world.put(queue("owner", "deserved: {cpu: 100}"));
    world.put(queue("borrower", cat("deserved: {cpu: ", deserved_, "}")));
    for (std::size_t i = 0; i < jobs_.size(); ++i) {
      world.put(group(cat("old", i + 1),
                      cat("minMember: ", jobs_[i].minimum, ", queue: ", jobs_[i].has_borrowed ? "borrower" : "owner",
                          jobs_[i].is_urgent ? ", priorityClassName: high" : "")));
    }
  }

  PodSet all() const { return (1U << pods_.size()) - 1; }

  /// Whole gangs, and spare members one by one. Nothing if a gang would be left below its minimum.
  std::optional<std::vector<PodSet>> units_of(PodSet victims) const {
    std::vector<PodSet> units;
    for (const auto& job : jobs_) {
      const auto staying = std::popcount(job.pods & ~victims);
      if (staying > 0 && staying < job.minimum) return std::nullopt;
      if (staying == 0) units.push_back(job.pods);
      for (auto spare = staying == 0 ? 0 : job.pods & victims; spare != 0; spare &= spare - 1)
        units.push_back(spare & -spare);
    }
    return units;
  }

  bool allows(PodSet victims) const {
    const auto units = units_of(victims);
    if (!units || (victims & protected_) != 0) return false;
    int reclaimed = 0;
    int largest = 0;
    for (const auto unit : *units) {
      const auto& job = *std::ranges::find_if(jobs_, [&](const Job& each) { return (each.pods & unit) != 0; });
      if (!job.has_borrowed && job.is_urgent) return false;
      int cores = 0;
      for (std::size_t i = 0; i < pods_.size() && job.has_borrowed; ++i)
        cores += (unit >> i & 1U) != 0 ? pods_[i].cores : 0;
      reclaimed += cores;
      largest = std::max(largest, cores);
    }
    // The queue must be above its share before each unit goes, so the largest goes last.
    return reclaimed == 0 || borrowed_ - (reclaimed - largest) > deserved_;
  }

  std::vector<int> free_without(PodSet victims) const {
    auto free = free_;
    for (std::size_t i = 0; i < pods_.size(); ++i) free[pods_[i].node] += (victims >> i & 1U) != 0 ? pods_[i].cores : 0;
    return free;
  }

 private:
  struct Job {
    bool has_borrowed = false;
    bool is_urgent = false;
    int minimum = 0;
    PodSet pods = 0;
  };
  struct Running {
    int node;
    int cores;
  };

  std::vector<int> free_;
  std::vector<Job> jobs_;
  std::vector<Running> pods_;
  PodSet protected_ = 0;
  int borrowed_ = 0;
  int deserved_ = 0;
};

TEST_CASE("allowed victims are found whenever there are any, and none of them could have stayed", "[actors]") {
  int with_victims = 0;
  for (unsigned seed = 1; seed <= 600; ++seed) {
    CAPTURE(seed);
    SeededRandom dice{seed};
    World world;
    const FullCluster cluster{world, dice};
    auto gang = PendingGang::random(dice, dice.between(1, 3), seed % 3 == 0);
    gang.minimum = static_cast<int>(gang.members.size());
    gang.add_to(world, "queue: owner, priorityClassName: high");
    world.start();
    world.run_for(2min);

    bool is_possible = false;
    for (FullCluster::PodSet victims = 0; victims <= cluster.all() && !is_possible; ++victims)
      is_possible = cluster.allows(victims) && gang.fits(cluster.free_without(victims));
    FullCluster::PodSet evicted = 0;
    for (const auto& eviction : world.cluster.evictions()) evicted |= 1U << (eviction.victim->name.back() - '0');
    CAPTURE(evicted);
    REQUIRE(gang.holds(gang.nodes_in(world), cluster.free_without(evicted)) == is_possible);
    REQUIRE((is_possible ? cluster.allows(evicted) : evicted == 0));
    const auto units = cluster.units_of(evicted);
    for (const auto unit : units.value()) REQUIRE_FALSE(gang.fits(cluster.free_without(evicted & ~unit)));
    with_victims += evicted != 0 ? 1 : 0;
  }
  CHECK(with_victims > 150);
}

}  // namespace
}  // namespace troupe::test
