#include "core/ledger/device_matcher.hpp"

namespace troupe {

DeviceMatcher::DeviceMatcher(const DeviceClass& device_class, std::span<const std::string> own_selectors) {
  for (std::size_t i = 0; i < device_class.selectors.size(); ++i)
    add_step(cat("class ", device_class.name, ": selector #", i), device_class.selectors[i]);
  for (std::size_t i = 0; i < own_selectors.size(); ++i) add_step(cat("selector #", i), own_selectors[i]);
  if (!device_class.unsupported.empty()) problem_ = cat("class ", device_class.name, ": ", device_class.unsupported);
}

void DeviceMatcher::add_step(std::string label, const std::string& text) {
  const auto& step = steps_.emplace_back(std::move(label), text, cel::DeviceSelector{text});
  if (problem_.empty() && !step.selector.problem().empty()) problem_ = cat(step.label, ": ", step.selector.problem());
}

cel::Verdict DeviceMatcher::test(const Device& device) {
  for (const auto& name : device.list_attributes) {
    const auto reads_it = [&](const Step& step) { return step.text.find(name) != std::string::npos; };
    if (const auto step = std::ranges::find_if(steps_, reads_it); step != steps_.end())
      return {false, cat(step->label, ": troupe does not support the list attribute ", name)};
  }
  // Real drivers give each device a UUID, and then nothing is gained by remembering.
  constexpr std::size_t most_verdicts = 1024;
  if (verdicts_.size() == most_verdicts) verdicts_.clear();
  const auto [entry, is_new] = verdicts_.try_emplace(device.description, cel::Verdict{true});
  auto& verdict = entry->second;
  for (auto step = steps_.begin(); is_new && verdict.matches && step != steps_.end(); ++step) {
    verdict = step->selector.test(*device.description);
    if (!verdict.error.empty()) verdict.error = cat(step->label, ": CEL runtime error: ", verdict.error);
  }
  if (!verdict.matches || device.unsupported.empty()) return verdict;
  return {false, cat("device ", device.name, ": troupe does not support ", device.unsupported)};
}

void DeviceMatcher::add(const DevicePool& pool) {
  auto& matches = matches_[&pool];
  for (const auto& entry : pool.devices()) {
    auto verdict = problem_.empty() ? test(*entry.device) : cel::Verdict{};
    matches.devices.push_back(verdict.matches);
    if (matches.error.empty()) matches.error = std::move(verdict.error);
  }
  count(pool, matches, +1);
}

void DeviceMatcher::remove(const DevicePool& pool) {
  if (const auto known = matches_.extract(&pool)) count(pool, known.mapped(), -1);
}

void DeviceMatcher::count(const DevicePool& pool, const Matches& matches, int change) {
  if (!matches.error.empty()) errors_ += change;
  for (std::size_t i = 0; i < matches.devices.size() && pool.fault().empty(); ++i) {
    if (!matches.devices[i]) continue;
    const auto [entry, is_new] = shapes_.try_emplace(pool.devices()[i].shape);
    entry->second += change;
    has_new_shapes_ |= is_new;
  }
}

bool DeviceMatcher::take_new_shapes() {
  const auto before = shapes_.size();
  absl::erase_if(shapes_, [](const auto& each) { return each.second == 0; });
  return std::exchange(has_new_shapes_, false) || shapes_.size() != before;
}

}  // namespace troupe
