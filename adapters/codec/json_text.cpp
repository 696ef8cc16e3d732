#include "adapters/codec/json_text.hpp"

#include <nlohmann/json.hpp>

#include "core/model/text.hpp"

namespace troupe {
namespace {

constexpr std::string_view json_blanks = " \t\r\n";
constexpr std::string_view json_separators = " \t\r\n,:";

void skip(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(characters)));
}

/// The position of the quote that ends the string which starts at `start`, or the text's size.
std::size_t end_of_string(std::string_view text, std::size_t start) {
  for (auto end = text.find('"', start + 1); end != std::string_view::npos; end = text.find('"', end + 1)) {
    const auto backslashes = end - 1 - text.find_last_not_of('\\', end - 1);
    if (backslashes % 2 == 0) return end;
  }
  return text.size();
}

/// Takes the value at the start of the text. Empty if it does not end.
std::string_view take_value(std::string_view& text) {
  std::size_t end = 0;
  if (text.substr(0, 1).find_first_of("\"{[") == 0) {
    for (std::size_t i = 0, depth = 0; i < text.size() && end == 0; ++i) {
      const char c = text[i];
      if (c == '"') {
        i = end_of_string(text, i);
      } else if (c == '{' || c == '[') {
        ++depth;
      } else if (c == '}' || c == ']') {
        --depth;
      }
      if (depth == 0 && i < text.size()) end = i + 1;
    }
  } else {
    end = std::min(text.size(), text.find_first_of(",}] \t\r\n"));
  }
  const auto value = text.substr(0, end);
  text.remove_prefix(end);
  return value;
}

std::string_view child_of(std::string_view json, const FieldPath::Step& step) {
  const auto* key = std::get_if<std::string>(&step);
  if (!json.starts_with(key ? '{' : '[')) return {};
  const auto parts = split_items(json);
  if (!key) return std::get<std::size_t>(step) < parts.size() ? parts[std::get<std::size_t>(step)] : std::string_view{};
  std::string_view found;
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
    const bool escaped = parts[i].find('\\') != std::string_view::npos;
    if (escaped ? nlohmann::json::parse(parts[i]) == *key : parts[i].substr(1, parts[i].size() - 2) == *key)
      found = parts[i + 1];
  }
  return found;
}

/// Builds nothing, so it takes little memory however large the document is.
struct ErrorFinder : nlohmann::detail::json_sax_acceptor<nlohmann::json> {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the parser calls it by name.
  bool parse_error(std::size_t position, const std::string&, const nlohmann::detail::exception& exception) {
    std::string_view problem = exception.what();
    if (const auto dash = problem.find(" - "); dash != std::string_view::npos) problem.remove_prefix(dash + 3);
    // Cut the parser's quote of the input from the message: it may be a secret.
    error = {position == 0 ? 0 : position - 1, std::string{problem.substr(0, problem.find("; last read"))}};
    return false;
  }

  std::optional<SyntaxError> error;
};

}  // namespace

std::optional<std::vector<std::string_view>> split_objects(std::string_view text) {
  std::vector<std::string_view> objects;
  for (skip(text, json_blanks); !text.empty(); skip(text, json_blanks)) {
    if (!text.starts_with('{') || objects.emplace_back(take_value(text)).empty()) return std::nullopt;
  }
  return objects;
}

std::string_view find_value(std::string_view json, const FieldPath& path) {
  for (const auto& step : path.steps()) {
    const auto child = child_of(json, step);
    if (child.empty()) break;
    json = child;
  }
  return json;
}

std::vector<std::string_view> split_items(std::string_view container) {
  std::vector<std::string_view> parts;
  container.remove_prefix(1);
  while (true) {
    skip(container, json_separators);
    const auto part = take_value(container);
    if (part.empty()) return parts;
    parts.push_back(part);
  }
}

std::vector<std::string_view> split_member(std::string_view object, std::size_t index) {
  object.remove_prefix(1);
  for (auto before = (2 * index) + 1; skip(object, json_separators), before > 0; --before) take_value(object);
  return split_items(object);
}

std::optional<std::string> without_items(std::string_view object,
                                         const std::function<bool(std::string_view)>& is_valid) {
  auto rest = object.substr(1);
  for (bool is_found = false; !is_found;) {
    skip(rest, json_separators);
    const auto key = take_value(rest);
    skip(rest, json_separators);
    is_found = key == R"("items")" && rest.starts_with('[');
    if (!is_found && (key.empty() || take_value(rest).empty())) return std::nullopt;
  }
  const auto head = object.substr(0, object.size() - rest.size() + 1);
  for (bool has_more = true; has_more; has_more = rest.starts_with(',')) {
    rest.remove_prefix(1);
    skip(rest, json_blanks);
    if (!is_valid(take_value(rest))) return std::nullopt;
    skip(rest, json_blanks);
  }
  return rest.starts_with(']') ? std::optional{cat(head, rest)} : std::nullopt;
}

std::optional<SyntaxError> find_syntax_error(std::string_view json) {
  ErrorFinder finder;
  nlohmann::json::sax_parse(json, &finder);
  return finder.error;
}

}  // namespace troupe
