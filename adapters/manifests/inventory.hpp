#pragma once

#include <deque>
#include <map>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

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

  /// What is added from now on is a change to preview: it replaces or patches the object of its name, and must be of a
  /// kind that troupe reads.
  void expect_changes() { expects_changes_ = true; }
  /// Removes the workloads among these KIND/NAME and KIND/NAMESPACE/NAME, with all that they own. Returns the others.
  std::vector<std::string> remove_workloads(const std::vector<std::string>& references);
  /// By what a preview does to the object or to the workloads above it.
  enum class Fate : std::uint8_t { stays, owner_changes, removed };
  Fate fate_of(const Manifest& manifest) const;
  bool has_changes() const { return expects_changes_; }

  /// Null if there is none. Without an API version, it is the first of any.
  const Manifest* find(std::string_view kind, const std::string& ns, const std::string& name,
                       std::string_view api_version = {}) const;
  /// The objects, other than pods, whose controller it is.
  std::vector<const Manifest*> owned_by(const Manifest& owner) const;
  /// The API of the PodGroups that workloads of that kind have in the input, if any has one.
  std::optional<Kind> kind_of_groups_owned_by(const std::string& kind) const;
  /// An object that the workload's controller creates. The JSON must outlive it.
  static Manifest made_by(const Manifest& maker, std::string_view json);

  /// From the command line. It wins over a snapshot's.
  std::optional<std::int32_t> given_kubernetes_version;
  std::int32_t kubernetes_version() const { return given_kubernetes_version.value_or(kubernetes_version_); }
  /// By kind and API group, such as `Certificate.cert-manager.io`, how many objects were not read.
  const std::map<std::string, std::size_t>& skipped_kinds() const { return skipped_kinds_; }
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
  void add_patch(const Manifest& patch, const Field& object);
  void skip(Manifest manifest, const Field& object);
  void keep(Manifest manifest);
  void warn_of_lost_fields(const Manifest& manifest, const Manifest& earlier);
  void read_kubernetes_version(const Field& list);
  void warn_of_unknown_fields(const Manifest& manifest, const Field& object);
  /// The text is made only if it will be shown: finding a line takes a pass over the file.
  void warn(const std::function<std::string()>& make_text);

  std::deque<SourceFile> files_;
  std::deque<Manifest> manifests_;
  /// These are by namespace, kind and name, and hold positions in `manifests_`.
  absl::flat_hash_map<std::string, absl::InlinedVector<std::size_t, 1>> by_identity_;
  absl::flat_hash_map<std::string, std::vector<std::size_t>> by_owner_;
  absl::flat_hash_set<std::string> removed_;
  std::map<std::string, Kind> group_kinds_by_owner_;
  std::deque<std::string> patched_;
  std::int32_t kubernetes_version_ = default_kubernetes_version;
  WallTime newest_;
  WallTime oldest_ = WallTime::max();
  std::optional<Manifest> config_;
  bool expects_changes_ = false;
  std::map<std::string, std::size_t> skipped_kinds_;
  absl::flat_hash_set<std::string> unknown_fields_;
  std::vector<std::string> warnings_;
  std::size_t unshown_warnings_ = 0;
};

}  // namespace troupe
