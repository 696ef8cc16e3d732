#pragma once

#include <filesystem>
#include <functional>

#include "adapters/codec/field.hpp"

namespace troupe {

/// A YAML or JSON file, held as JSON with the original's line numbers.
class SourceFile {
 public:
  /// Both throw InputError.
  SourceFile(std::string name, std::string bytes);
  SourceFile(const std::filesystem::path& path, std::size_t limit);
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;

  const std::string& name() const { return name_; }

  /// A SourceFile built from this text has the same objects on the same lines.
  const std::string& text() const { return text_; }

  /// Visits each document with its text, which lasts as long as the file. Throws InputError.
  /// A parsed List takes twice the memory of its text. With `skips_items`, its `items` may be valid and left empty.
  void for_each_document(const std::function<void(const Field&, std::string_view json)>& visit,
                         bool skips_items = false);

  /// Calls `read` with the text of the file's only document, and adds the file and line to any FieldError.
  void read_single(const std::function<void(std::string_view json)>& read);

  /// `FILE:LINE` of the field at `path` in `json`, which is a part of this file's text.
  std::string locate(std::string_view json, const FieldPath& path = {}) const;

 private:
  void split();
  void read_as_yaml();
  [[noreturn]] void report_bad_json(std::string_view json) const;

  std::string name_;
  std::string text_;
  std::vector<std::string_view> documents_;
  bool converted_ = false;
};

}  // namespace troupe
