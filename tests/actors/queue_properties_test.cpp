#include "tests/reference/queue_reference.hpp"
#include "tests/support/random_queues.hpp"
#include "tests/support/world.hpp"

namespace troupe::test {
namespace {

TEST_CASE("queues place a backlog as the naive reference does, at every batch size", "[actors]") {
  const auto seed = GENERATE(range(1U, 301U));
  // Some have many queues, and some a long line of gangs that cannot fit ahead of those that can.
  const bool is_wide = seed % 50 == 0;
  const bool is_deep = seed % 50 == 25;
  RandomQueues random{seed};
  auto objects = random.cluster(is_wide ? 12 : 0);
  auto config = profile_with();
  config.evictions = EvictionFlags{};
  for (int i = 0; i < (is_wide || is_deep ? 60 : 10); ++i) {
    auto job = random.job();
    if (is_deep && i % 6 != 0) job.cores = 9;
    objects.push_back(job.pod_group(random.between(0, 5) * 1s));
    for (int index = 0; index < job.size; ++index) objects.push_back(job.pod(index));
  }
  const auto expected = naive::place_by_queues(objects);
  for (const std::size_t batch_size : {1, 3, 256}) {
    CAPTURE(seed, batch_size);
    World world{objects};
    world.start({.config = config, .batch_size = batch_size});
    world.run_for(1min);
    std::map<std::string, std::string> places;
    for (const auto& each : world.cluster.cache().list(Kind::pod)) places[as<Pod>(each)->uid] = as<Pod>(each)->node;
    REQUIRE(places == expected);
  }
}

/// Plays the job controller on a random cluster, and checks the limits and the gangs as it goes.
class Season {
 public:
  explicit Season(unsigned seed) : random_{seed}, cluster_{random_.cluster()}, world{cluster_} {
    world.start({.batch_size = seed % 3 == 0 ? 2U : 256U, .schedulers = 1 + (seed % 2)});
  }

  void submit() {
    const auto job = random_.job();
    world.put(job.pod_group(elapsed_));
    jobs_[job.name] = {job, random_.between(2, 30)};
  }

  /// With `progress`, a job that has run for its time ends.
  void tick(bool progress) {
    for (auto& [name, run] : jobs_) create_missing_pods(run.job);
    while (world.step()) check_limits();
    world.run_for(10s);
    elapsed_ += 10s;
    check_limits();
    for (auto next = jobs_.begin(); next != jobs_.end();) {
      auto& [job, ticks_left] = (next++)->second;
      const auto placed =
          sum([&](const Pod& pod) { return pod.membership->group == job.name && !pod.terminating ? 1 : 0; });
      INFO(job.name);
      REQUIRE((placed == 0 || placed >= job.minimum));
      if (placed > 0 && progress && --ticks_left == 0) end(RandomQueues::Job{job});
    }
  }

  /// The jobs that are left and that would start if they were alone.
  std::vector<std::string> starved() const {
    std::vector<std::string> names;
    for (const auto& [name, run] : jobs_) {
      auto alone = cluster_;
      alone.push_back(run.job.pod_group({}));
      for (int index = 0; index < run.job.minimum; ++index) alone.push_back(run.job.pod(index));
      if (!naive::place_by_queues(alone).begin()->second.empty()) names.push_back(name);
    }
    return names;
  }

 private:
  struct Run {
    RandomQueues::Job job;
    int ticks_left = 0;
  };

  /// Over the pods that have a node.
  template <class Amount>
  std::int64_t sum(Amount amount_of) const {
    std::int64_t total = 0;
    for (const auto& each : world.cluster.cache().list(Kind::pod))
      total += as<Pod>(each)->node.empty() ? 0 : amount_of(*as<Pod>(each));
    return total;
  }

  void create_missing_pods(const RandomQueues::Job& job) {
    for (int index = 0; index < job.size; ++index) {
      if (!world.has_pod(cat(job.name, "-", index))) world.put(job.pod(index).metadata(cat("uid: u", ++pods_made_)));
    }
  }

  void end(const RandomQueues::Job& job) {
    for (int index = 0; index < job.size; ++index) world.remove(job.pod(index));
    world.remove(job.pod_group({}));
    jobs_.erase(job.name);
  }

  void check_limits() {
    if (std::exchange(writes_checked_, world.cluster.writes()) == world.cluster.writes()) return;
    for (const auto& each : cluster_) {
      const auto* node = as<Node>(each);
      const auto* queue = as<Queue>(each);
      if (!node && !queue) continue;
      for (const auto& limit : node ? node->allocatable : queue->spec.capability) {
        INFO(key_of(each) << " " << limit.first);
        REQUIRE(limit.second >= sum([&](const Pod& pod) {
                  const bool counts =
                      node ? pod.node == node->name
                           : !pod.terminating && jobs_.at(pod.membership->group).job.queue.starts_with(queue->name);
                  return counts ? pod.demand->requests.get(limit.first) : 0;
                }));
      }
    }
  }

  RandomQueues random_;
  std::vector<Object> cluster_;
  std::map<std::string, Run> jobs_;
  Duration elapsed_{};
  int pods_made_ = 0;
  std::size_t writes_checked_ = 0;

 public:
  World world;
};

TEST_CASE("under random arrivals no limit is passed, no gang is partial, evictions stop and nothing starves",
          "[actors]") {
  std::size_t all_evictions = 0;
  for (unsigned seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    Season season{seed};
    for (int tick = 0; tick < 28; ++tick) {
      if (tick % 2 == 0) season.submit();
      if (tick == 15 && seed % 4 == 0) season.world.crash("binder");
      season.tick(true);
    }
    for (int tick = 0; tick < 60; ++tick) season.tick(false);
    const auto writes = season.world.cluster.writes();
    for (int tick = 0; tick < 40; ++tick) season.tick(false);
    REQUIRE(season.world.cluster.writes() == writes);
    for (int tick = 0; tick < 500 && !season.world.running().empty(); ++tick) season.tick(true);
    for (int tick = 0; tick < 500 && !season.starved().empty(); ++tick) season.tick(true);
    REQUIRE(season.starved().empty());
    all_evictions += season.world.cluster.evictions().size();
  }
  CHECK(all_evictions > 100);
}

}  // namespace

}  // namespace troupe::test
