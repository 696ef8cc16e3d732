#pragma once

#include "adapters/manifests/manifest.hpp"

namespace troupe {

struct KnownKind {
  std::string_view name;
  std::string_view api_version;
  bool namespaced;
  Role role;
};

/// Null for a kind to skip. A typo in the name or version of a known kind must not be skipped in silence, and throws
/// FieldError.
const KnownKind* classify(const Manifest& manifest, const Field& object);

/// With its API group, such as `Job.batch`.
std::string qualified_kind(const Manifest& manifest);

/// Whether objects of a kind that troupe skips have no bearing on which pods there are, or where they can run.
bool is_harmless(const Manifest& manifest);

/// The workload kind that a word on the command line names, such as `deployments` or `vcjob`. Empty if it names none.
std::string_view workload_kind_named(const std::string& word);

}  // namespace troupe
