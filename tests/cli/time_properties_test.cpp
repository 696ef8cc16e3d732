#include "tests/support/replays.hpp"
#include "tests/support/seeded_random.hpp"
#include "tests/support/table.hpp"

namespace troupe::test {
namespace {

/// Unequal nodes that are mostly full of pods with limits.
struct TimedCluster {
  struct Running {
    int node;
    int cores;
    int limit;
  };

  TimedCluster(unsigned seed, bool may_end_early) : random{seed}, ends_early{may_end_early} {
    for (int i = random.between(3, 6); i > 0; --i) {
      const auto index = static_cast<int>(sizes.size());
      dump.add(node(cat("n", index)).cpu(sizes.emplace_back(random.between(4, 8))));
      for (int left = sizes.back(); left > 0 && !random.one_in(4);) {
        const auto& each = running.emplace_back(index, random.between(1, left), random.between(30, 6000));
        dump.add(timed(lone_pod(cat("old", running.size()), "q"), each.cores, each.limit).on(cat("n", index)));
        left -= each.cores;
      }
    }
  }

  PodBuilder timed(PodBuilder made, int cores, int limit) {
    if (ends_early && random.percent(50)) made.metadata(runs_for(random.between(1, limit)));
    return made.cpu(cores).spec(cat("terminationGracePeriodSeconds: 0, activeDeadlineSeconds: ", limit));
  }

  void add_gang(const std::string& name, int size, int cores, Duration at, std::string_view more = "",
                std::string_view queue = "q") {
    const auto limit = random.between(10, 8000);
    dump.add(Kind::pod_group, name, cat("minMember: ", size, ", queue: ", queue), cat("metadata: {", born(at), "}"));
    for (int i = 0; i < size; ++i) dump.add(timed(member(name, i).metadata(born(at)), cores, limit).spec(more));
  }

  /// How many pods of that size fit then, if the running ones go at their limits.
  int room_at(int time, int cores) const {
    auto free = sizes;
    for (const auto& each : running) free[each.node] -= each.limit > time ? each.cores : 0;
    return std::transform_reduce(free.begin(), free.end(), 0, std::plus{}, [&](int left) { return left / cores; });
  }

  SeededRandom random;
  bool ends_early;
  Dump dump;
  std::vector<int> sizes;
  std::vector<Running> running;
};

TEST_CASE("with limits, a passing gang never delays the reserved one", "[cli]") {
  int passers = 0;
  for (unsigned seed = 1; seed <= 150; ++seed) {
    INFO("seed " << seed);
    TimedCluster cluster{seed, true};
    auto& random = cluster.random;
    cluster.dump.add(Kind::queue, "q", "", marked("volcano.sh/sla-waiting-time: 0s"));
    const int cores = random.between(2, 4);
    const int most = cluster.room_at(6000, cores);
    const int size = random.between(std::min(most, cluster.room_at(0, cores) + 1), most);
    cluster.add_gang("big", size, cores, 0s);
    int promised = 0;
    while (cluster.room_at(promised, cores) < size) ++promised;
    for (int i = 0; i < 12; ++i) {
      const auto pin = cat("nodeSelector: {kubernetes.io/hostname: n", random.between(0, 2), "}");
      cluster.add_gang(cat("later", i), random.between(1, 2), random.between(1, 2), random.between(1, 3000) * 1s,
                       random.one_in(4) ? pin : "");
    }

    const auto report = cluster.dump.run("replay").json();
    const auto starts = times_in(report, "boundAt");
    CHECK(starts.at("big-0") >= 0);
    CHECK(starts.at("big-0") <= promised);
    CHECK(report["evicted"].empty());
    for (const auto& [name, start] : starts) passers += name.starts_with("later") && start < starts.at("big-0") ? 1 : 0;
  }
  CHECK(passers > 300);
}

TEST_CASE("an estimate equals the start in a replay where nothing more arrives", "[cli]") {
  std::size_t estimates = 0;
  for (unsigned seed = 1; seed <= 100; ++seed) {
    INFO("seed " << seed);
    TimedCluster cluster{seed, false};
    auto& random = cluster.random;
    cluster.dump.add(Kind::queue, "q", "",
                     marked(random.one_in(3) ? "troupe/order: shortest-first, sla-waiting-time: 1h" : ""));
    cluster.dump.add(Kind::queue, "capped", cat("capability: {cpu: ", random.between(6, 20), "}"));
    for (int i = 0; i < 8; ++i) {
      cluster.add_gang(cat("gang", i), random.between(1, 4), random.between(1, 4), 0s,
                       random.one_in(8) ? "priority: 5" : "", random.one_in(3) ? "capped" : "q");
    }
    cluster.dump.add(cluster.timed(pod("unqueued").metadata(born()), 4, 500));

    const auto replayed = cluster.dump.run("replay").json();
    const auto starts = times_in(replayed, "boundAt");
    const auto simulated = cluster.dump.run("simulate").json();
    std::set<std::string> evicted;
    for (const auto& each : replayed["evicted"]) evicted.insert(each["name"]);
    for (const auto& [name, expected] : times_in(simulated, "expectedStart")) {
      INFO(name);
      // A replay reports the last start of a pod, and an estimate is of the first.
      if (!evicted.contains(name)) CHECK(expected == starts.at(name));
      estimates += expected >= 0 ? 1 : 0;
    }
  }
  CHECK(estimates > 800);
}

}  // namespace
}  // namespace troupe::test
