#include "core/federation/type_config.hpp"

#include <absl/strings/ascii.h>

#include "core/model/errors.hpp"
#include "core/model/names.hpp"

namespace troupe {
namespace {

std::string plural_of(const std::string& kind) {
  auto name = absl::AsciiStrToLower(kind);
  if (name.ends_with('y')) return name.substr(0, name.size() - 1) + "ies";
  const auto ends_with = [&](std::string_view ending) { return name.ends_with(ending); };
  return name + (std::ranges::any_of(std::array{"s", "x", "z", "o", "ch", "sh"}, ends_with) ? "es" : "s");
}

ApiType type_in(const Tree& given) {
  return {text_at(given, "group"), text_at(given, "version"), text_at(given, "kind"), text_at(given, "pluralName"),
          text_at(given, "scope") != "Cluster"};
}

void check_type(const ApiType& type, std::string_view field) {
  if (type.kind.empty() || !is_object_name(type.version) || !is_object_name(type.plural) ||
      (!type.group.empty() && !is_object_name(type.group)))
    throw InputError{cat("spec.", field, " needs a kind, and a valid version, group and pluralName")};
}

}  // namespace

std::vector<std::string> ApiType::path(std::string_view ns) const {
  auto segments =
      group.empty() ? std::vector<std::string>{"api", version} : std::vector<std::string>{"apis", group, version};
  if (!ns.empty()) segments.insert(segments.end(), {"namespaces", std::string{ns}});
  segments.push_back(plural);
  return segments;
}

std::vector<std::string> ApiType::path_of(std::string_view key, std::string_view subresource) const {
  const auto slash = key.find('/');
  auto segments = path(slash == std::string_view::npos ? "" : key.substr(0, slash));
  segments.emplace_back(key.substr(slash + 1));
  if (!subresource.empty()) segments.emplace_back(subresource);
  return segments;
}

TypeConfig TypeConfig::of(const Tree& object) {
  const auto name = name_in(object);
  const auto dot = name.find('.');
  TypeConfig config{type_in(part(object, "spec", "targetType")), type_in(part(object, "spec", "federatedType"))};
  auto& [target, federated] = config;
  if (target.plural.empty()) target.plural = name.substr(0, dot);
  if (target.group.empty() && dot != std::string::npos) target.group = name.substr(dot + 1);
  if (federated.plural.empty()) federated.plural = plural_of(federated.kind);
  if (federated.group.empty()) federated.group = "types.kubefed.io";
  if (federated.version.empty()) federated.version = "v1beta1";
  if (const auto fitting = target.group.empty() ? target.plural : cat(target.plural, ".", target.group);
      name != fitting)
    throw InputError{cat("its name must be ", in_quotes(fitting), ", after its target type")};
  check_type(target, "targetType");
  check_type(federated, "federatedType");
  if (federated.namespaced != (target.namespaced || config.is_of_namespaces()))
    throw InputError{"the scope of spec.federatedType does not fit that of its target"};
  return config;
}

}  // namespace troupe
