#include "core/ledger/quota_tree.hpp"

#include <ranges>
#include <set>

#include "core/ledger/resources.hpp"
#include "core/model/queues.hpp"

namespace troupe {
namespace {

template <class T>
auto seniority(const T& object) {
  return std::tie(object.created, object.ns, object.name);
}

QuotaResource* dimension_of(QuotaNode& node, std::string_view resource) {
  const auto found = std::ranges::find(node.dimensions, resource, &QuotaResource::resource);
  return found == node.dimensions.end() ? nullptr : &*found;
}

void check_children(QuotaNode& parent) {
  if (!parent.parent || parent.children.empty()) return;
  const auto& spec = parent.object->spec;
  if (!spec.says(quota_key::is_parent))
    parent.faults.emplace_back("it has children and lacks the label is-parent, and is a parent anyway");
  for (const auto& [resource, most] : spec.max) {
    Int128 mins = 0;
    bool forced = spec.says(quota_key::forced);
    for (const auto* child : parent.children) {
      mins += child->object->spec.min.get(resource);
      forced |= child->object->spec.says(quota_key::forced);
    }
    if (mins > spec.min.get(resource) && !forced)
      parent.faults.push_back(cat("its children's min of ", resource, " adds up to more than its own"));
  }
  for (auto* child : parent.children) {
    if (!std::ranges::equal(child->object->spec.max, spec.max, {}, &Amounts::Entry::first, &Amounts::Entry::first))
      child->faults.push_back(cat("its max names other resources than that of its parent ", parent.name));
  }
}

void link_dimensions(QuotaNode& node) {
  for (auto& dimension : node.dimensions) {
    auto* above = dimension_of(*node.parent, dimension.resource);
    if (!is_built_in_quota(node.name))
      dimension.place = above ? QuotaResource::Place::sharer : QuotaResource::Place::alone;
    if (above) dimension.attach_to(*above);
  }
}

void add_top_dimensions(QuotaNode& top) {
  std::set<std::string> resources;
  for (const auto* child : top.children) {
    for (const auto& dimension : child->dimensions) resources.insert(dimension.resource);
  }
  for (const auto& resource : resources) {
    auto& dimension = top.dimensions.emplace_back();
    dimension.resource = resource;
    dimension.place = QuotaResource::Place::top;
  }
}

void add_total(QuotaNode& top, const Amounts& amounts, int sign) {
  for (auto& dimension : top.dimensions) dimension.total += Int128{sign} * amounts.get(dimension.resource);
}

}  // namespace

QuotaSpec built_in_spec(std::string_view name, const QuotaArgs& args) {
  if (name != root_quota) {
    const auto& max = name == system_quota ? args.system_max : args.default_max;
    return {.max = max, .weight = max};
  }
  return {.labels = {{std::string{quota_key::is_parent}, "true"},
                     {std::string{quota_key::lends}, "false"},
                     {std::string{quota_key::parent}, ""}}};
}

QuotaTree::QuotaTree(const ObjectStore& store, const QuotaArgs& args)
    : args_{args}, has_trees_{args.has_trees.value_or(!store.is_absent(Kind::quota_profile))} {
  for (const auto name : {root_quota, system_quota, default_quota}) {
    auto& node =
        nodes_.emplace_back(std::string{name}, Quota{.name = std::string{name}, .spec = built_in_spec(name, args)});
    by_name_[node.name] = &node;
  }
  std::vector<Shared<Quota>> quotas;
  store.for_each<Quota>(
      [&](const Quota& quota) { quotas.push_back(*store.find_shared<Quota>(cat(quota.ns, "/", quota.name))); });
  std::ranges::sort(quotas, {}, [](const Shared<Quota>& quota) { return seniority(*quota); });
  for (const auto& quota : quotas) add(quota);
  for (auto& node : nodes_) {
    if (node.object->ns == node.name && node.name != root_quota) by_namespace_[node.name] = &node;
    if (node.name != root_quota) add_dimensions(node);
  }

  std::map<std::string, const QuotaProfile*> profiles;
  store.for_each<QuotaProfile>([&](const QuotaProfile& profile) {
    auto*& oldest = profiles[profile.tree_id()];
    if (!oldest || seniority(profile) < seniority(*oldest)) oldest = &profile;
  });
  for (auto* node : link()) {
    node->parent ? link_dimensions(*node) : add_top_dimensions(*node);
    check_children(*node);
    if (const auto found = profiles.find(node->tree); found != profiles.end()) node->profile = found->second;
  }
  add_totals();
  std::set<std::string> split;
  store.for_each<DeviceClass>([&](const DeviceClass& each) { split.insert(each.extended_resource); });
  const auto set_steps = [&](QuotaNode& node) {
    for (auto& dimension : node.dimensions) dimension.step = step_of(dimension.resource, split);
  };
  std::ranges::for_each(nodes_, set_steps);
  std::ranges::for_each(std::views::values(tops_), set_steps);
}

QuotaNode* QuotaTree::home_of(const Pod& pod) const {
  QuotaNode* home = nullptr;
  if (const auto* named = pod.labels->find(quota_key::name); named && !named->empty()) {
    home = *named == root_quota ? nullptr : find(*named);
  } else if (const auto listed = by_namespace_.find(pod.ns); args_.has_default && listed != by_namespace_.end()) {
    home = listed->second;
  }
  return home || !args_.has_default ? home : find(default_quota);
}

QuotaNode* QuotaTree::find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

std::vector<const QuotaNode*> QuotaTree::uppermost() const {
  std::vector<const QuotaNode*> found;
  for (const auto& quota : nodes_) {
    if ((!quota.attached || (quota.parent && quota.parent->is_top())) &&
        (!is_built_in_quota(quota.name) || quota.pods > 0))
      found.push_back(&quota);
  }
  return found;
}

void QuotaTree::add_allocatable(const Amounts& allocatable, int sign) { add_total(nodes_.front(), allocatable, sign); }

void QuotaTree::add(const Shared<Quota>& quota) {
  auto* node = find(quota->name);
  if (node && node->has_object()) {
    duplicates_.push_back(quota);
    return;
  }
  if (!node) node = &nodes_.emplace_back(quota->name);
  by_name_[node->name] = node;
  node->object = quota;
  if (node->name == root_quota) return;
  for (const auto& ns : quota->spec.namespaces) {
    const auto* first = by_namespace_.try_emplace(ns, node).first->second;
    if (first != node)
      node->faults.push_back(
          cat("the older quota ", first->name, " lists the namespace ", in_quotes(ns), " too, and keeps it"));
  }
}

QuotaNode& QuotaTree::top_of(const std::string& tree) {
  return tree.empty() ? nodes_.front()
                      : tops_.try_emplace(tree, QuotaNode{.name = std::string{root_quota}, .tree = tree}).first->second;
}

/// Returns the attached nodes, parents first.
std::vector<QuotaNode*> QuotaTree::link() {
  for (auto& node : nodes_ | std::views::drop(1)) {
    const auto& spec = node.object->spec;
    const bool is_built_in = is_built_in_quota(node.name);
    node.parent = is_built_in || spec.parent() == root_quota
                      ? &top_of(has_trees_ && !is_built_in ? spec.labels.get(quota_key::tree) : "")
                      : find(spec.parent());
    if (node.parent) node.parent->children.push_back(&node);
  }
  std::vector top_down{&nodes_.front()};
  for (auto& [tree, top] : tops_) top_down.push_back(&top);
  for (std::size_t i = 0; i < top_down.size(); ++i) {
    auto& node = *top_down[i];
    node.attached = true;
    if (node.depth == most_tree_depth) node.children.clear();
    for (auto* child : node.children) {
      child->tree = node.tree;
      child->depth = node.depth + 1;
      const auto claimed = child->object->spec.labels.get(quota_key::tree);
      if (has_trees_ && !claimed.empty() && claimed != node.tree)
        child->faults.emplace_back("its tree-id is not its parent's, which holds");
      top_down.push_back(child);
    }
  }
  for (auto& node : nodes_) {
    if (!node.attached) detach(node);
  }
  for (auto& node : nodes_) {
    if (!node.attached) node.parent = nullptr;
  }
  return top_down;
}

/// Keeps `parent`, which the cycle check of the other detached quotas still follows.
void QuotaTree::detach(QuotaNode& node) {
  node.children.clear();
  if (!node.parent)
    node.faults.push_back(
        cat("its parent ", in_quotes(node.object->spec.parent()), " does not exist, so its pods wait"));
  const auto* above = node.parent;
  for (auto steps = most_tree_depth; above && above != &node && steps > 0; --steps) above = above->parent;
  if (above == &node) {
    node.faults.emplace_back("it is its own ancestor, so its pods wait");
  } else if (node.parent && node.parent->attached) {
    node.faults.push_back(cat("it is more than ", most_tree_depth, " levels below the root, so its pods wait"));
  }
}

void QuotaTree::add_dimensions(QuotaNode& node) const {
  const auto& spec = node.object->spec;
  node.lends = !args_.guarantees_usage && !spec.says(quota_key::lends, "false");
  for (const auto& [resource, most] : spec.max) {
    auto& dimension = node.dimensions.emplace_back();
    dimension.resource = resource;
    dimension.min = spec.min.get(resource);
    dimension.has_min = spec.min.contains(resource);
    dimension.max = most;
    dimension.weight = spec.weight.get(resource);
    dimension.lends = node.lends;
    dimension.guarantees_usage = args_.guarantees_usage;
    dimension.scales_min = args_.scales_min;
  }
}

void QuotaTree::add_totals() {
  std::set<std::string> rooted;
  for (const auto& node : nodes_) {
    const auto& spec = node.object->spec;
    if (node.tree.empty() || !spec.says(quota_key::is_root) || !rooted.insert(node.tree).second) continue;
    add_total(tops_.at(node.tree), spec.total, +1);
    if (!spec.says(quota_key::ignores_default_tree)) add_total(nodes_.front(), spec.total, -1);
  }
}

}  // namespace troupe
