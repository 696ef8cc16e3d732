#include "tests/reference/quota_reference.hpp"

#include <cmath>

namespace troupe::test::naive {
namespace {

class QuotaReference {
 public:
  QuotaReference(const std::vector<Object>& objects, QuotaArgs args, std::string resource)
      : args_{std::move(args)}, resource_{std::move(resource)} {
    for (const auto& object : objects) {
      if (const auto* quota = as<Quota>(object)) quotas_[quota->name] = *quota;
      if (const auto* node = as<Node>(object)) total_ += node->allocatable.get(resource_);
      const auto* pod = as<Pod>(object);
      if (pod && !pod->finished && !(pod->terminating && args_.ignores_terminating)) pods_.push_back(*pod);
    }
  }

  std::map<std::string, std::vector<std::int64_t>> all() const {
    std::map<std::string, std::vector<std::int64_t>> figures;
    for (const auto& [name, quota] : quotas_) {
      figures[name] = std::vector<std::int64_t>(figure_names.size());
      if (counts(quota)) {
        figures[name] = {sum(name, true, false), runtime(quota),   request(quota),         child_request(quota),
                         guaranteed(quota),      allocated(quota), sum(name, false, true), sum(name, true, true)};
      }
    }
    return figures;
  }

 private:
  bool counts(const Quota& quota) const { return quota.spec.max.contains(resource_); }
  bool lends(const Quota& quota) const {
    return !args_.guarantees_usage && !quota.spec.says(quota_key::lends, "false");
  }

  bool is_attached(std::string name) const {
    for (auto steps = quotas_.size(); steps > 0 && quotas_.contains(name); --steps)
      name = quotas_.at(name).spec.parent();
    return name == root_quota;
  }

  std::vector<const Quota*> children_of(const std::string& parent) const {
    std::vector<const Quota*> children;
    for (const auto& [name, quota] : quotas_) {
      if (quota.spec.parent() == parent && counts(quota) && is_attached(name)) children.push_back(&quota);
    }
    return children;
  }

  std::string home_of(const Pod& pod) const {
    if (const auto* named = pod.labels->find(quota_key::name)) return quotas_.contains(*named) ? *named : "";
    for (const auto& [name, quota] : quotas_) {
      if (std::ranges::count(quota.spec.namespaces, pod.ns) > 0) return name;
    }
    return "";
  }

  std::int64_t own(const std::string& name, bool assigned, bool pinned) const {
    std::int64_t amount = 0;
    for (const auto& pod : pods_) {
      if (home_of(pod) == name && (!assigned || !pod.node.empty()) &&
          (!pinned || pod.labels->get(quota_key::preemptible) == "false"))
        amount += pod.demand->requests.get(resource_);
    }
    return amount;
  }

  std::int64_t sum(const std::string& name, bool assigned, bool pinned) const {
    auto amount = own(name, assigned, pinned);
    for (const auto* child : children_of(name)) amount += sum(child->name, assigned, pinned);
    return amount;
  }

  std::int64_t child_request(const Quota& quota) const {
    auto amount = own(quota.name, false, false);
    for (const auto* child : children_of(quota.name)) amount += demand(*child);
    return amount;
  }

  std::int64_t request(const Quota& quota) const {
    return std::max(child_request(quota), lends(quota) ? 0 : quota.spec.min.get(resource_));
  }
  std::int64_t demand(const Quota& quota) const { return std::min(request(quota), quota.spec.max.get(resource_)); }

  std::int64_t allocated(const Quota& quota) const {
    auto amount = own(quota.name, true, false);
    for (const auto* child : children_of(quota.name)) amount += guaranteed(*child);
    return args_.guarantees_usage ? amount : 0;
  }

  std::int64_t guaranteed(const Quota& quota) const {
    return args_.guarantees_usage ? std::max(allocated(quota), quota.spec.min.get(resource_)) : 0;
  }

  std::int64_t runtime(const Quota& quota) const {
    const auto parent = quota.spec.parent();
    if (!is_attached(quota.name)) return 0;
    if (parent == root_quota) return share_out(total_ - own("", true, false), children_of(parent)).at(&quota);
    return counts(quotas_.at(parent)) ? share_out(runtime(quotas_.at(parent)), children_of(parent)).at(&quota)
                                      : demand(quota);
  }

  std::map<const Quota*, std::int64_t> share_out(std::int64_t total, const std::vector<const Quota*>& siblings) const {
    const auto real = [](std::int64_t amount) { return static_cast<double>(amount); };
    std::int64_t mins = 0;
    for (const auto* each : siblings) mins += each->spec.min.get(resource_);
    std::map<const Quota*, std::int64_t> runtimes;
    std::vector<const Quota*> hungry;
    auto spare = total;
    for (const auto* each : siblings) {
      auto min = each->spec.min.get(resource_);
      if (args_.scales_min && mins > total)
        min = total <= 0 ? 0 : static_cast<std::int64_t>(real(total) * real(min) / real(mins));
      const auto base = std::max(min, guaranteed(*each));
      if (demand(*each) > base) hungry.push_back(each);
      spare -= runtimes[each] = demand(*each) <= base && lends(*each) ? demand(*each) : base;
    }
    while (spare > 0) {
      std::int64_t weights = 0;
      for (const auto* each : hungry) weights += each->spec.weight.get(resource_);
      if (weights == 0) break;
      const auto shared = std::exchange(spare, 0);
      for (const auto* each : std::exchange(hungry, {})) {
        runtimes[each] += static_cast<std::int64_t>(
            std::floor((real(each->spec.weight.get(resource_)) * real(shared) / real(weights)) + 0.5));
        if (runtimes[each] < demand(*each)) {
          hungry.push_back(each);
        } else {
          spare += std::exchange(runtimes[each], demand(*each)) - demand(*each);
        }
      }
    }
    return runtimes;
  }

  QuotaArgs args_;
  std::string resource_;
  std::map<std::string, Quota> quotas_;
  std::vector<Pod> pods_;
  std::int64_t total_ = 0;
};

}  // namespace

std::map<std::string, std::vector<std::int64_t>> quota_figures(const std::vector<Object>& objects,
                                                               const QuotaArgs& args, const std::string& resource) {
  return QuotaReference{objects, args, resource}.all();
}

}  // namespace troupe::test::naive
