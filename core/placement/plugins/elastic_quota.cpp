#include "core/placement/node_matching.hpp"
#include "core/placement/plugins/plugins.hpp"
#include "core/placement/quota_admission.hpp"

namespace troupe {
namespace {

class ElasticQuotaPlugin final : public Plugin {
 public:
  void pre_filter(const Subject& subject, Sieve& sieve) const override {
    const auto& book = subject.ledger.quotas();
    const auto& catalog = subject.catalog();
    const auto* home = book.home_of(subject.pod);
    const bool names_one = subject.pod.labels->contains(quota_key::name);
    // A quota can take pods by their namespace alone, and a profile keeps a tree's pods to its nodes.
    const auto needed = (names_one || book.args().has_default ? bit_of(Kind::quota) : 0) |
                        (home && !home->tree.empty() ? bit_of(Kind::quota_profile) : 0);
    if (const auto unlisted = catalog.hold_for(needed)) sieve.hold_pod(*unlisted);
    if (!home) return;
    if (catalog.is_yielded(Kind::quota) && (names_one || !is_built_in_quota(home->name))) {
      sieve.hold_pod({WaitReason::quota, cat("troupe stands back while Koordinator's scheduler runs, and places "
                                             "nothing in quota ",
                                             home->name)});
    } else if (home->object->spec.unreadable) {
      sieve.refuse_pod(cat("ElasticQuota ", home->name, " is unreadable"));
    } else if (!home->attached) {
      sieve.refuse_pod(cat("ElasticQuota ", home->name, " is not attached to the root"));
    } else if (const auto refusal = check_quota(subject, *home)) {
      sieve.refuse_pod(refusal->message(book, subject.pod));
    }
  }

  void filter(const Subject& subject, Sieve& sieve) const override {
    const auto* home = subject.ledger.quotas().home_of(subject.pod);
    if (!home || !home->profile) return;
    const auto& selector = home->profile->nodes;
    auto own = selector ? subject.nodes().all() : subject.nodes().none();
    for (const auto& requirement : selector ? std::span{selector->requirements} : std::span<const Requirement>{})
      own &= nodes_matching(subject.nodes(), requirement);
    sieve.keep_only(own, "node(s) didn't match Pod's node affinity/selector", Cure::none);
  }

  ChangeKinds retry_on() const override {
    return change::quotas | change::node_resized | change::node_relabelled | change::node_removed;
  }

  bool is_cluster_wide() const override { return true; }
};

}  // namespace

PluginPointer make_elastic_quota() { return std::make_unique<ElasticQuotaPlugin>(); }

}  // namespace troupe
