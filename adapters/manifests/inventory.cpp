#include "adapters/manifests/inventory.hpp"

#include <absl/strings/ascii.h>

#include "adapters/codec/decode_pod.hpp"
#include "adapters/codec/decoder.hpp"
#include "adapters/codec/json_text.hpp"
#include "adapters/codec/limits.hpp"
#include "adapters/codec/snapshot_format.hpp"
#include "adapters/manifests/field_check.hpp"
#include "adapters/manifests/known_kinds.hpp"
#include "core/model/names.hpp"

namespace troupe {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_warnings = 20;

std::vector<fs::path> manifest_files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  try {
    for (fs::recursive_directory_iterator entry{folder}; entry != fs::recursive_directory_iterator{}; ++entry) {
      const auto extension = absl::AsciiStrToLower(entry->path().extension().string());
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (!entry->is_directory() && (extension == ".yaml" || extension == ".yml" || extension == ".json")) {
        files.push_back(entry->path());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw InputError{cat("cannot read the folder ", folder.string(), ": ", error.code().message())};
  }
  if (files.empty()) throw InputError{cat("the folder ", folder.string(), " holds no .yaml, .yml or .json file")};
  std::ranges::sort(files);
  return files;
}

/// `list` is the enclosing List, if any: items of a typed list may omit kind and apiVersion. So may a patch the latter.
Manifest identify(const SourceFile& file, std::string_view json, const Field& object, const Manifest* list,
                  bool may_be_patch) {
  Manifest manifest{.file = &file, .json = json};
  manifest.blamed([&] {
    const bool inherits = list && list->kind != "List" && !object["kind"];
    manifest.kind = inherits ? list->kind.substr(0, list->kind.size() - 4) : object["kind"].required_text();
    manifest.api_version = inherits || may_be_patch || manifest.kind == "List" ? object["apiVersion"].text()
                                                                               : object["apiVersion"].required_text();
    if (inherits && manifest.api_version.empty()) manifest.api_version = list->api_version;
  });
  return manifest;
}

/// It has no apiVersion, or lacks what a whole object of its kind must have.
bool is_patch(const Manifest& manifest, const Field& object) {
  if (manifest.api_version.empty()) return true;
  if (manifest.api_version == "apps/v1" || manifest.api_version == "batch/v1")
    return !object["spec"]["template"]["spec"] && manifest.kind != "CronJob";
  return manifest.api_version == "v1" &&
         ((manifest.kind == "Node" && !object["status"]) || (manifest.kind == "Pod" && !object["spec"]["containers"]));
}

bool is_list(const Manifest& manifest, const Field& object) {
  return manifest.kind == "List" || (manifest.kind.ends_with("List") && object["items"]);
}

}  // namespace

void Inventory::add_path(const fs::path& path) {
  std::error_code unreadable;
  const bool is_folder = path != "-" && fs::is_directory(path, unreadable);
  for (const auto& file : is_folder ? manifest_files_below(path) : std::vector{path}) {
    auto& source = files_.emplace_back(file, limits::manifest_bytes);
    reads_instead&& reads_instead(source) ? files_.pop_back() : add_documents(source);
  }
}

void Inventory::add_text(std::string name, std::string bytes) {
  add_documents(files_.emplace_back(std::move(name), std::move(bytes)));
}

std::vector<std::string> Inventory::notes() const {
  auto notes = warnings_;
  if (unshown_warnings_ > 0) notes.push_back(cat("warning: ", unshown_warnings_, " more warnings are not shown"));
  std::vector<std::string> kinds;
  kinds.reserve(skipped_kinds_.size());
  for (const auto& [kind, count] : skipped_kinds_) kinds.push_back(cat(count, " ", kind));
  if (!kinds.empty()) notes.push_back(cat("note: skipped kinds that troupe does not read: ", join(kinds, ", ")));
  return notes;
}

void Inventory::add_documents(SourceFile& file) {
  bool is_empty = true;
  const auto add = [&](const Field& root, std::string_view json) {
    is_empty = false;
    const auto has_list = [&](const SnapshotList& list) { return root[list.field].is_list(); };
    if (root.is_map() && !root["kind"] && (root["schedulerConfig"] || std::ranges::any_of(snapshot_lists, has_list))) {
      add_snapshot(file, json, root);
      return;
    }
    auto manifest = identify(file, json, root, nullptr, expects_changes_);
    if (is_list(manifest, root)) {
      manifest.blamed([&] {
        check_fields("List", root);
        read_kubernetes_version(root);
      });
      add_list(manifest, root, "items");
    } else {
      add_object(std::move(manifest), root);
    }
  };
  file.for_each_document(add, true);
  if (is_empty) warn([&] { return cat(file.name(), " holds no objects"); });
}

void Inventory::add_snapshot(const SourceFile& file, std::string_view json, const Field& root) {
  if (root["schedulerConfig"])
    config_ = {.file = &file, .json = find_value(json, FieldPath{} / "schedulerConfig"), .kind = "schedulerConfig"};
  const auto add = [&](const KindInfo& info, std::string_view field, bool is_the_simulators) {
    add_list({.file = &file,
              .json = json,
              .api_version = std::string{info.api_version},
              .kind = cat(info.name, "List"),
              .role = info.kind,
              .is_of_snapshot = is_the_simulators},
             root, field);
  };
  for (const auto& list : snapshot_lists) add(info_of(list.kind), list.field, true);
  for (const auto& list : device_snapshot_lists) add(info_of(list.kind), list.field, false);
  add(claim_template_info, claim_templates_field, false);
}

void Inventory::add_list(const Manifest& list, const Field& root, std::string_view field) {
  const auto items = root[field];
  if (!items) return;
  if (!items.is_list()) list.blamed([&] { items.fail("must be a list"); });
  std::size_t members = 0;
  std::size_t position = 0;
  root.for_each_member([&](std::string_view key, const Field&) {
    if (key == field) position = members;
    ++members;
  });
  JsonParser parser;
  for (const auto text : split_member(list.json, position)) {
    const auto object = parser.parse(text).value();
    auto manifest = identify(*list.file, text, object, &list, expects_changes_);
    if (is_list(manifest, object)) manifest.blamed([&] { object["kind"].fail("a List cannot hold another List"); });
    manifest.is_of_snapshot = list.is_of_snapshot;
    if (list.is_of_snapshot && manifest.blamed([&] {
          return is_left_out_of_snapshots(std::get<Kind>(list.role), ObjectName::of(object).name);
        }))
      continue;
    add_object(std::move(manifest), object);
  }
}

void Inventory::read_kubernetes_version(const Field& list) {
  const auto given = list["metadata"]["annotations"][annotation::kubernetes_version];
  if (!given) return;
  const auto version = parse_kubernetes_version(given.view());
  if (!version) given.fail("must be a version such as 1.36");
  kubernetes_version_ = *version;
}

void Inventory::skip(Manifest manifest, const Field& object) {
  if (expects_changes_ && !is_harmless(manifest)) {
    manifest.blamed([&] {
      object["kind"].fail(cat("troupe does not read ", qualified_kind(manifest),
                              ", so it cannot tell what this would change; give the pods that it makes"));
    });
  }
  ++skipped_kinds_[qualified_kind(manifest)];
  manifests_.push_back(std::move(manifest));
}

void Inventory::add_object(Manifest manifest, const Field& object) {
  if (expects_changes_ && !manifest.origin && manifest.blamed([&] { return is_patch(manifest, object); })) {
    add_patch(manifest, object);
    return;
  }
  const auto* kind = manifest.blamed([&] { return classify(manifest, object); });
  if (!kind) {
    skip(std::move(manifest), object);
    return;
  }
  manifest.role = kind->role;
  manifest.is_change = expects_changes_;
  manifest.blamed([&] {
    const auto metadata = object["metadata"];
    manifest.name = metadata["name"].view();
    if (manifest.name.empty() && metadata["generateName"])
      manifest.name = cat(metadata["generateName"].view(), "g", manifests_.size());
    if (kind->namespaced) manifest.ns = metadata["namespace"].view().empty() ? "default" : metadata["namespace"].view();
    warn_of_unknown_fields(manifest, object);
    constexpr std::string_view rule = "must be lower-case letters, digits, dashes and dots";
    // The API server holds these two kinds to looser rules.
    const bool is_loose = kind->role == Role{Kind::csi_driver} || kind->role == Role{Kind::disruption_budget};
    if (is_loose ? manifest.name.empty() : !is_object_name(manifest.name))
      metadata["name"].fail(std::string{manifest.name.empty() ? "is required" : rule});
    if (kind->namespaced && !is_object_name(manifest.ns)) metadata["namespace"].fail(std::string{rule});
    manifest.created = metadata["creationTimestamp"].time();
    manifest.owner = decode_owner(metadata);
    newest_ = std::max(newest_, manifest.created.value_or(newest_));
    oldest_ = std::min(oldest_, manifest.created.value_or(oldest_));
  });

  keep(std::move(manifest));
}

void Inventory::warn_of_unknown_fields(const Manifest& manifest, const Field& object) {
  for (const auto& [place, field] : check_fields(manifest.kind, object, qualified_kind(manifest))) {
    if (unknown_fields_.insert(place).second) {
      warn([&] { return cat(manifest.describe(field.path()), ": ", field.path().text(), ": unknown field, ignored"); });
    }
  }
}

void Inventory::warn(const std::function<std::string()>& make_text) {
  if (warnings_.size() < max_warnings) {
    warnings_.push_back(cat("warning: ", make_text()));
  } else {
    ++unshown_warnings_;
  }
}

}  // namespace troupe
