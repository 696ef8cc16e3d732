#pragma once

#include <deque>
#include <map>

#include <absl/container/flat_hash_map.h>

#include "adapters/manifests/manifest.hpp"

namespace troupe {

/// The objects in the user's files, in order. Adding throws InputError.
class Inventory {
 public:
  /// A file, "-" for standard input, or a folder: all .yaml, .yml and .json files below it that are not hidden.
  void add_path(const std::filesystem::path& path);
  void add_text(std::string name, std::string bytes);
  /// If set, it sees each file first, and returns whether it has read it.
  std::function<bool(const SourceFile&)> reads_instead;

  const std::deque<Manifest>& manifests() const { return manifests_; }
  const std::deque<SourceFile>& files() const { return files_; }

  /// The `schedulerConfig` of the last snapshot that has one.
  const std::optional<Manifest>& config() const { return config_; }

  /// From now on an object replaces one of its name without a warning.
  void expect_replacements() { expects_replacements_ = true; }
  /// The latest creationTimestamp.
  WallTime newest() const { return newest_; }
  /// The earliest, or the same as `newest` if there is none.
  WallTime oldest() const { return std::min(oldest_, newest_); }
  /// Non-fatal warnings for the user.
  std::vector<std::string> notes() const;

 private:
  void add_documents(SourceFile& file);
  void add_snapshot(const SourceFile& file, std::string_view json, const Field& root);
  void add_list(const Manifest& list, const Field& root, std::string_view field);
  void add_object(Manifest manifest, const Field& object);
  void warn_of_unknown_fields(const Manifest& manifest, const Field& object);
  /// The text is made only if it will be shown: finding a line takes a pass over the file.
  void warn(const std::function<std::string()>& make_text);

  std::deque<SourceFile> files_;
  std::deque<Manifest> manifests_;
  absl::flat_hash_map<std::string, std::size_t> by_identity_;
  WallTime newest_;
  WallTime oldest_ = WallTime::max();
  std::optional<Manifest> config_;
  bool expects_replacements_ = false;
  std::map<std::string, std::size_t> skipped_kinds_;
  absl::flat_hash_set<std::string> unknown_fields_;
  std::vector<std::string> warnings_;
  std::size_t unshown_warnings_ = 0;
};

}  // namespace troupe
