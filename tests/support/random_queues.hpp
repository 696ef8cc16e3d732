#pragma once

#include "tests/support/queues.hpp"
#include "tests/support/seeded_random.hpp"

namespace troupe::test {

/// Seeded nodes, queue trees and gangs.
class RandomQueues {
 public:
  struct Job {
    std::string name;
    std::string queue;
    int minimum = 1;
    int size = 1;
    int cores = 1;
    int gibibytes = 1;
    bool is_urgent = false;

    Object pod_group(Duration at) const {
      return group(name, cat("minMember: ", minimum, ", queue: ", queue, is_urgent ? ", priorityClassName: high" : ""),
                   cat("metadata: {", born(at), "}"));
    }

    PodBuilder pod(int index) const {
      return member(name, index).requests(cat("cpu: ", cores, ", memory: ", gibibytes, "Gi"));
    }
  };

  explicit RandomQueues(unsigned seed) : random_{seed} {}

  int between(int least, int most) { return random_.between(least, most); }

  /// Nodes, and a tree two levels deep with no fault in it.
  std::vector<Object> cluster(int more_queues = 0) {
    std::vector<Object> objects{priority_class("high", 9)};
    for (int i = between(3, 6); i > 0; --i) objects.push_back(node(cat("n", i)).cpu(between(4, 8)));
    for (int i = between(2, 3) + more_queues; i > 0; --i) {
      const auto top = cat("q", i);
      objects.push_back(random_queue(top, "root"));
      const int children = between(0, 2);
      for (int child = 0; child < children; ++child)
        objects.push_back(random_queue(leaves_.emplace_back(cat(top, "-", child)), top));
      if (children == 0) leaves_.push_back(top);
    }
    return objects;
  }

  Job job() {
    Job made{cat("job", ++jobs_), random_.one_of(leaves_), between(1, 4)};
    made.size = made.minimum + between(0, 2);
    made.cores = between(1, 3);
    made.gibibytes = between(1, 6);
    made.is_urgent = between(0, 3) == 0;
    return made;
  }

 private:
  Object random_queue(const std::string& name, const std::string& parent) {
    auto spec = cat("parent: ", parent, ", weight: ", between(1, 3));
    spec += cat(", priority: ", between(0, 4) / 4);
    if (between(0, 2) == 0) spec += cat(", capability: {cpu: ", between(8, 16), "}");
    if (between(0, 3) == 0) spec += cat(", deserved: {cpu: ", between(2, 8), "}");
    if (between(0, 4) == 0) spec += cat(", guarantee: {resource: {cpu: ", between(1, 2), "}}");
    if (between(0, 5) == 0) spec += ", reclaimable: false";
    return queue(name, spec);
  }

  SeededRandom random_;
  std::vector<std::string> leaves_;
  int jobs_ = 0;
};

}  // namespace troupe::test
