#pragma once

#include <list>
#include <map>

#include "core/model/pod.hpp"
#include "core/placement/explanation.hpp"

namespace troupe {

/// One attempt to place a pod, with every node's verdict.
struct AttemptRecord {
  Shared<Pod> pod;
  Shared<Explanation> explanation;
  /// The node chosen, or else why there is none and the node nominated.
  std::string node;
  Shared<std::string> message;
  std::string nomination;
  /// How the bind went, if it was tried: empty for a success.
  std::optional<std::string> bind_error;
  /// The URL of the extender that was to bind it, or empty.
  std::string bound_by;
};

/// The last recorded attempt of each pod. The oldest go first, since one can hold thousands of nodes.
class RecentAttempts {
 public:
  static constexpr std::size_t most_verdicts = 200'000;

  void keep(const AttemptRecord& record) {
    if (const auto known = by_uid_.find(record.pod->uid); known != by_uid_.end()) drop(known->second);
    by_uid_[record.pod->uid] = records_.insert(records_.end(), record);
    verdicts_ += weight_of(record);
    while (verdicts_ > most_verdicts && records_.size() > 1) drop(records_.begin());
  }

  std::optional<AttemptRecord> find(const std::string& uid) const {
    const auto found = by_uid_.find(uid);
    return found == by_uid_.end() ? std::nullopt : std::optional{*found->second};
  }

  static std::size_t weight_of(const AttemptRecord& record) { return 10 + record.explanation->nodes.size(); }

 private:
  void drop(std::list<AttemptRecord>::iterator record) {
    verdicts_ -= weight_of(*record);
    by_uid_.erase(record->pod->uid);
    records_.erase(record);
  }

  std::list<AttemptRecord> records_;
  std::map<std::string, std::list<AttemptRecord>::iterator> by_uid_;
  std::size_t verdicts_ = 0;
};

}  // namespace troupe
