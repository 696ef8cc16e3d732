#include "core/ledger/part.hpp"

#include <numeric>

namespace troupe {
namespace {

bool has_pod(const PodSet& set, const Pod& pod) {
  if (set.selector) {
    const auto has_label = [&](const std::string& key) { return pod.labels->contains(key); };
    return set.selector->matches(*pod.labels) && (!set.split_by || std::ranges::all_of(*set.split_by, has_label));
  }
  const auto& says = *pod.membership;
  const bool is_own = set.group_ns.empty() ? set.name == says.part
                                           : set.children.empty() && set.group_ns == pod.ns && set.name == says.group;
  return is_own || std::ranges::any_of(set.children, [&](const PodSet& child) { return has_pod(child, pod); });
}

/// Of the child that has the pod, if one does.
std::optional<Part::Key> child_key(const PodSet& set, const Pod& pod) {
  if (set.split_by) {
    Part::Key key;
    for (const auto& label : *set.split_by) {
      const auto& value = *pod.labels->find(label);
      key.emplace_back(parse_integer(value).value_or(max_amount), value);
    }
    return key;
  }
  const auto child = std::ranges::find_if(set.children, [&](const PodSet& each) { return has_pod(each, pod); });
  return child == set.children.end() ? std::nullopt : std::optional{Part::Key{{child - set.children.begin(), ""}}};
}

}  // namespace

Part::Part(const PodSet& set, Part* parent, std::string name) : set_{set}, parent_{parent}, name_{std::move(name)} {
  for (std::int64_t i = 0; !set.split_by && i < std::ssize(set.children); ++i)
    children_[{{i, ""}}] = std::make_unique<Part>(set.children[i], this, set.children[i].name);
  update();
}

void Part::count(const PodRecord& record, int change) {
  const auto& pod = *record.pod;
  if (record.is_placed() || pod.phase == PodPhase::succeeded) {
    count(pod, &record, change);
  } else if (record.is_pending()) {
    count_waiting(pod, change);
  }
}

void Part::count(const Pod& pod, const PodRecord* filling, int change) {
  counted_ += change;
  if (filling) filled_ += change;
  if (const auto key = child_key(set_, pod)) {
    auto& child = children_[*key];
    if (!child)
      child = std::make_unique<Part>(set_.children.front(), this,
                                     cat(name_, key->empty() ? "" : "-", join(std::views::values(*key), "-")));
    child->count(pod, filling, change);
    if (set_.split_by && child->counted_ == 0) {
      complete_children_ -= child->is_complete_ ? 1 : 0;
      children_.erase(*key);
    }
  } else if (!filling) {
    change > 0 ? void(waiting_.insert(&pod)) : void(waiting_.erase(&pod));
  } else if (filling->is_placed()) {
    change > 0 ? void(placed_.insert(filling)) : void(placed_.erase(filling));
  }
  update();
}

void Part::update() {
  const bool was_complete = std::exchange(is_complete_, filled_ >= min() && complete_children_ >= min_children());
  if (parent_ && was_complete != is_complete_) parent_->complete_children_ += is_complete_ ? 1 : -1;
}

const Part& Part::part_of(const Pod& pod) const {
  const auto key = child_key(set_, pod);
  const auto child = key ? children_.find(*key) : children_.end();
  return child == children_.end() ? *this : child->second->part_of(pod);
}

bool Part::is_within(const Part& other) const { return this == &other || (parent_ && parent_->is_within(other)); }

std::int32_t Part::min_children() const {
  return set_.min_children.value_or(set_.split_by ? 0 : static_cast<std::int32_t>(set_.children.size()));
}

/// Nothing if they would not complete it.
std::optional<std::int64_t> Part::usable_members() const {
  std::int64_t members = filled_ + std::ssize(waiting_);
  std::int32_t complete = 0;
  for (const auto& [key, child] : children_) {
    const auto usable = child->usable_members();
    members += usable.value_or(child->filled_) - child->filled_;
    complete += usable ? 1 : 0;
  }
  return members >= min() && complete >= min_children() ? std::optional{members} : std::nullopt;
}

std::int64_t Part::fewest_to_complete() const {
  std::vector<std::int64_t> of_children;
  of_children.reserve(children_.size());
  for (const auto& [key, child] : children_) of_children.push_back(child->fewest_to_complete());
  std::ranges::sort(of_children);
  of_children.resize(std::min<std::size_t>(of_children.size(), min_children()));
  return std::max<std::int64_t>(min() - filled_, std::reduce(of_children.begin(), of_children.end()));
}

const Part* Part::widest_incomplete() const {
  const Part* widest = nullptr;
  for (const auto* part = this; part->parent_; part = part->parent_) widest = part->is_complete_ ? widest : part;
  return widest;
}

void Part::for_each_part(const std::function<void(const Part&)>& visit) const {
  visit(*this);
  for (const auto& [key, child] : children_) child->for_each_part(visit);
}

std::vector<const Pod*> Part::waiting() const {
  std::vector<const Pod*> pods;
  for_each_part([&](const Part& part) { pods.insert(pods.end(), part.waiting_.begin(), part.waiting_.end()); });
  return pods;
}

std::vector<const PodRecord*> Part::placed() const {
  std::vector<const PodRecord*> records;
  for_each_part([&](const Part& part) { records.insert(records.end(), part.placed_.begin(), part.placed_.end()); });
  std::ranges::sort(records, MemberOrder{}, [](const PodRecord* each) { return each->pod.get(); });
  return records;
}

}  // namespace troupe
