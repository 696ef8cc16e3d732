#include "core/federation/members.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include "core/model/errors.hpp"

namespace troupe {
namespace {

Tree conditions_for(const Probe& probe) {
  const auto condition = [](const char* type, const char* status, const char* reason, const std::string& message) {
    return Tree{{"type", type}, {"status", status}, {"reason", reason}, {"message", message}};
  };
  switch (probe.outcome) {
    case Probe::Outcome::ready:
      return Tree::array({condition("Ready", "True", "ClusterReady", "/healthz responded with ok")});
    case Probe::Outcome::not_ready:
      return Tree::array({condition("Ready", "False", "ClusterNotReady", "/healthz responded without ok"),
                          condition("Offline", "False", "ClusterReachable", "cluster is reachable")});
    case Probe::Outcome::unreachable:
      return Tree::array(
          {condition("Offline", "True", "ClusterNotReachable", "cluster is not reachable: " + probe.cause)});
    case Probe::Outcome::malformed:
      break;
  }
  return Tree::array(
      {condition("ConfigMalformed", "True", "ClusterConfigMalformed", "cluster's configuration may be malformed")});
}

}  // namespace

MemberAccess MemberAccess::of(const Tree& member, const Tree* secret) {
  const auto& spec = part(member, "spec");
  MemberAccess access{text_at(spec, "apiEndpoint")};
  if (!text_at(spec, "proxyURL").empty()) throw InputError{"troupe does not support spec.proxyURL"};
  if (!absl::Base64Unescape(text_at(spec, "caBundle"), &access.ca)) throw InputError{"spec.caBundle is not base64"};
  const auto secret_name = in_quotes(text_at(spec, "secretRef", "name"));
  if (!secret) throw InputError{cat("there is no Secret ", secret_name)};
  const bool is_decoded = absl::Base64Unescape(text_at(*secret, "data", "token"), &access.token);
  access.token = std::string{trimmed(access.token)};
  if (!is_decoded || access.token.empty() || !std::ranges::all_of(access.token, absl::ascii_isgraph))
    throw InputError{cat("the Secret ", secret_name, " has no usable token")};
  for (const auto& skipped : items_at(spec, "disabledTLSValidations")) {
    access.skips_verification |= skipped == "*";
    access.skips_name |= skipped == "SubjectName";
    access.skips_validity |= skipped == "ValidityPeriod";
  }
  return access;
}

MemberHealth::MemberHealth(const Tree& member) : conditions_(Tree::array()) {
  for (const auto& condition : items_at(member, "status", "conditions")) {
    if (condition.is_object()) conditions_.push_back(condition);
  }
}

Tree MemberHealth::note(const Probe& probe, WallTime now) {
  failures_ = probe.outcome == Probe::Outcome::ready ? 0 : failures_ + 1;
  if (failures_ == 0 || failures_ >= most_failures || !is_ready()) {
    const auto before = std::exchange(conditions_, conditions_for(probe));
    for (auto& condition : conditions_) {
      condition["lastTransitionTime"] = format_time(now);
      for (const auto& old : before) {
        const bool is_same = part(old, "type") == condition["type"] && part(old, "status") == condition["status"];
        if (is_same && old.contains("lastTransitionTime")) condition["lastTransitionTime"] = old["lastTransitionTime"];
      }
    }
  }
  for (auto& condition : conditions_) condition["lastProbeTime"] = format_time(now);
  Tree status{{"conditions", conditions_}};
  if (!probe.version.empty()) status["kubernetesVersion"] = probe.version;
  return status;
}

MemberState MemberHealth::state_of(const Tree& member) const {
  return {name_in(member), labels_in(part(member, "metadata", "labels")), !conditions_.empty(), is_ready(),
          is_ready() && failures_ > 0};
}

bool MemberHealth::is_ready() const {
  return std::ranges::any_of(conditions_.get_ref<const Tree::array_t&>(), [](const Tree& each) {
    return part(each, "type") == "Ready" && part(each, "status") == "True";
  });
}

std::optional<std::set<std::string>> placement_of(const Tree& object, std::span<const MemberState> members) {
  const auto& listed = part(object, "spec", "placement", "clusters");
  if (!listed.is_array()) return selected_by(object, members);
  std::set<std::string> names;
  for (const auto& entry : listed) {
    if (const auto name = text_at(entry, "name"); std::ranges::count(members, name, &MemberState::name) > 0)
      names.insert(name);
  }
  return names;
}

std::optional<std::set<std::string>> selected_by(const Tree& object, std::span<const MemberState> members) {
  const auto& given = part(object, "spec", "placement", "clusterSelector");
  const auto selector = selector_in(given);
  if (!selector) return std::nullopt;
  std::set<std::string> names;
  for (const auto& member : members) {
    if (!given.is_null() && selector->matches(member.labels)) names.insert(member.name);
  }
  return names;
}

}  // namespace troupe
