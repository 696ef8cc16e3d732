#include "core/federation/document.hpp"

#include "core/model/names.hpp"

namespace troupe {

std::string key_in(const Tree& object) {
  return namespace_in(object).empty() ? name_in(object) : cat(namespace_in(object), "/", name_in(object));
}

Labels labels_in(const Tree& map) {
  Labels labels;
  for (const auto& [key, value] : map.items()) {
    if (map.is_object() && value.is_string()) labels[key] = value.get<std::string>();
  }
  return labels;
}

bool has_finalizer(const Tree& object, std::string_view finalizer) {
  return std::ranges::any_of(items_at(object, "metadata", "finalizers"),
                             [&](const Tree& each) { return each == finalizer; });
}

Tree finalizer_patch(const Tree& object, std::string_view finalizer, bool add) {
  auto finalizers = Tree::array();
  for (const auto& each : items_at(object, "metadata", "finalizers")) {
    if (each != finalizer) finalizers.push_back(each);
  }
  if (add) finalizers.push_back(finalizer);
  return {
      {"metadata", {{"resourceVersion", text_at(object, "metadata", "resourceVersion")}, {"finalizers", finalizers}}}};
}

std::optional<Selector> selector_in(const Tree& selector) {
  auto read = Selector::of(labels_in(part(selector, "matchLabels")));
  for (const auto& each : items_at(selector, "matchExpressions")) {
    const auto op = parse_operator(text_at(each, "operator"));
    if (!op) return std::nullopt;
    auto& requirement = read.requirements.emplace_back(text_at(each, "key"), *op);
    for (const auto& value : items_at(each, "values"))
      requirement.values.push_back(value.is_string() ? value.get<std::string>() : value.dump());
  }
  const auto is_faulty = [](const Requirement& each) {
    return !is_qualified_name(each.key) || fault_in(each, SelectorUse::labels);
  };
  return std::ranges::any_of(read.requirements, is_faulty) ? std::nullopt : std::optional{read};
}

std::string selector_text(const Selector& selector) {
  std::vector<std::string> terms;
  for (const auto& [key, op, values] : selector.requirements) {
    if (op == Operator::exists || op == Operator::does_not_exist) {
      terms.push_back(cat(op == Operator::exists ? "" : "!", key));
    } else {
      terms.push_back(cat(key, op == Operator::in ? " in (" : " notin (", join(values, ","), ")"));
    }
  }
  return join(terms, ",");
}

Event event_on(const Tree& object, const EventType& type, std::string note) {
  return {.type = &type,
          .reporter = std::string{"troupe"},
          .note = std::move(note),
          .other = ObjectReference{text_at(object, "apiVersion"), text_at(object, "kind"), namespace_in(object),
                                   name_in(object), text_at(object, "metadata", "uid")}};
}

}  // namespace troupe
