#include "adapters/codec/source_file.hpp"

#include "adapters/codec/files.hpp"
#include "adapters/codec/json_text.hpp"
#include "adapters/codec/limits.hpp"
#include "adapters/codec/yaml_reader.hpp"

namespace troupe {
namespace {

InputError in_file(std::string_view name, const LineError& error) {
  return InputError{cat(name, ":", error.line(), ": ", error.what())};
}

bool looks_like_json(std::string_view text) {
  text = trimmed(text);
  return text.starts_with('{') && trimmed(text.substr(1)).starts_with('"') &&
         text.find("\n---") == std::string_view::npos;
}

}  // namespace

SourceFile::SourceFile(std::string name, std::string bytes) : name_{std::move(name)} {
  try {
    text_ = to_utf8(std::move(bytes));
  } catch (const LineError& error) {
    throw in_file(name_, error);
  }
}

void SourceFile::split() {
  if (converted_ || !documents_.empty()) return;
  if (auto objects = split_objects(text_)) {
    documents_ = std::move(*objects);
  } else {
    read_as_yaml();
  }
}

SourceFile::SourceFile(const std::filesystem::path& path, std::size_t limit)
    : SourceFile{path == "-" ? "<stdin>" : path.string(), read_file(path, limit)} {}

void SourceFile::for_each_document(const std::function<void(const Field&, std::string_view)>& visit, bool skips_items) {
  JsonParser parser{limits::nesting + 1};
  // A large file is usually a single JSON object, so try that first and skip the scan for document boundaries.
  if (const auto whole = trimmed(text_); documents_.empty() && whole.starts_with('{')) {
    JsonParser of_items{limits::nesting - 1};
    const auto is_valid = [&](std::string_view item) { return of_items.parse(item).has_value(); };
    const auto outline = skips_items ? without_items(whole, is_valid) : std::nullopt;
    if (const auto root = parser.parse(outline ? *outline : whole)) {
      visit(*root, whole);
      return;
    }
  }
  split();
  for (std::size_t i = 0; i < documents_.size(); ++i) {
    auto root = parser.parse(documents_[i]);
    // Flow-style YAML looks like JSON to `split`, so try it as YAML.
    if (!root && documents_.size() == 1 && !converted_) {
      read_as_yaml();
      root = parser.parse(documents_.at(0));
    }
    if (!root) report_bad_json(documents_[i]);
    visit(*root, documents_[i]);
  }
}

void SourceFile::read_single(const std::function<void(std::string_view)>& read) {
  split();
  if (documents_.empty()) throw InputError{cat(name_, " is empty")};
  if (documents_.size() > 1) throw InputError{cat(locate(documents_[1]), ": the file must hold one document")};
  for_each_document([&](const Field&, std::string_view json) {
    try {
      read(json);
    } catch (const FieldError& error) {
      auto message = cat(locate(json, error.path()), ": ", FieldError{error.path(), error.problem()}.what());
      for (const auto& other : error.others()) message += cat("; ", locate(json, other.path()), ": ", other.what());
      throw InputError{message};
    }
  });
}

std::string SourceFile::locate(std::string_view json, const FieldPath& path) const {
  const std::size_t offset = find_value(json, path).data() - text_.data();
  return cat(name_, ":", 1 + std::ranges::count(std::string_view{text_}.substr(0, offset), '\n'));
}

void SourceFile::read_as_yaml() {
  try {
    text_ = yaml_to_json(text_);
  } catch (const LineError& error) {
    if (looks_like_json(text_) && find_syntax_error(text_)) report_bad_json(text_);
    throw in_file(name_, error);
  }
  converted_ = true;
  documents_ = split_objects(text_).value_or(std::vector<std::string_view>{});
}

void SourceFile::report_bad_json(std::string_view json) const {
  const auto error = find_syntax_error(json);
  if (!error)
    throw InputError{cat(locate(json), ": nested deeper than the limit of ", limits::nesting,
                         " levels, or holds a number beyond 64 bits")};
  throw InputError{
      cat(locate(json.substr(std::min(error->offset, json.size()))), ": not valid JSON: ", error->problem)};
}

}  // namespace troupe
