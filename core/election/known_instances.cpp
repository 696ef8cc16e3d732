#include "core/election/known_instances.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "core/model/text.hpp"

namespace troupe {

std::string KnownInstances::leader(const std::string& own_identity) const {
  if (leads) return instance_name_in(own_identity);
  return holder == own_identity ? "" : instance_name_in(holder);
}

std::vector<std::string> KnownInstances::standbys(const std::string& own_identity) const {
  if (is_worker) return {};
  std::set identities{own_identity};
  for (const auto& [name, peers] : workers) identities.insert(peers.begin(), peers.end());
  identities.erase(leads ? own_identity : holder);
  std::vector<std::string> names;
  std::ranges::transform(identities, std::back_inserter(names), instance_name_in);
  for (const auto& name : beating) {
    if (name != leader(own_identity) && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  std::ranges::sort(names);
  return names;
}

std::string instance_name_for(std::string_view host_name) {
  constexpr std::size_t longest = 253;
  std::vector<std::string> labels =
      absl::StrSplit(absl::AsciiStrToLower(std::string{host_name.substr(0, longest)}), '.');
  for (auto& label : labels) {
    std::ranges::replace_if(label, [](unsigned char each) { return !absl::ascii_isalnum(each); }, '-');
    label.erase(label.find_last_not_of('-') + 1);
    label.erase(0, label.find_first_not_of('-'));
  }
  std::erase(labels, "");
  return labels.empty() ? "troupe" : join(labels, ".");
}

}  // namespace troupe
