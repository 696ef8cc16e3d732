#include "adapters/http/disclosure.hpp"

namespace troupe {

bool Disclosure::sees(const std::string& ns) {
  if (viewer_.sees_all_namespaces) return true;
  const auto known = answers_.find(ns);
  return known != answers_.end() ? known->second : answers_.emplace(ns, viewer_.sees(ns)).first->second;
}

void Disclosure::redact_text(std::string& text) {
  constexpr std::string_view of_names = "abcdefghijklmnopqrstuvwxyz0123456789-.";
  constexpr std::string_view instead = "[another namespace's]";
  for (auto slash = text.find('/', 1); slash != std::string::npos; slash = text.find('/', slash + 1)) {
    const auto start = text.find_last_not_of(of_names, slash - 1) + 1;
    const auto ns = text.substr(start, slash - start);
    if ((!namespaces_.contains(ns) && !answers_.contains(ns)) || sees(ns)) continue;
    // A label can name a group, and labels allow more than names do.
    auto end = std::min(text.find_first_of(" ,;:)\"'", slash), text.size());
    if (text[end - 1] == '.') --end;
    text.replace(start, end - start, instead);
    slash = start;
  }
}

void Disclosure::redact(nlohmann::ordered_json& reply) {
  if (viewer_.sees_all_namespaces) return;
  for (std::vector left{&reply}; !left.empty();) {
    auto& value = *left.back();
    left.pop_back();
    if (value.is_string()) redact_text(value.get_ref<std::string&>());
    if (!value.is_structured()) continue;
    for (auto& inner : value) left.push_back(&inner);
  }
}

void Disclosure::redact_explanation(nlohmann::ordered_json& reply) {
  auto changes = nlohmann::ordered_json::array();
  for (auto& change : reply["changes"]) {
    if (const auto ns = change.value("namespace", ""); ns.empty() || sees(ns)) {
      changes.push_back(std::move(change));
      continue;
    }
    const auto kind = change.value("kind", "");
    change = {{"text", "ask an operator to " + std::string{change["verb"] == "delete" ? "move" : "change"} + " one " +
                           kind + " of another namespace"}};
    changes.push_back(std::move(change));
  }
  reply["changes"] = std::move(changes);
  if (!viewer_.sees_nodes) {
    reply["nodes"] = nlohmann::ordered_json::object();
    for (auto& refusal : reply["refusals"]) refusal.erase("examples");
  }
  redact(reply);
}

}  // namespace troupe
