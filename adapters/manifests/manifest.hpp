#pragma once

#include <string>
#include <variant>

#include "adapters/codec/source_file.hpp"
#include "core/admission/workloads.hpp"
#include "core/model/object.hpp"

namespace troupe {

/// The kinds that bear only on how new pods are admitted.
enum class RuleKind : std::uint8_t { priority_class, limit_range, runtime_class, training_runtime, claim_template };

struct Controller;

/// What an object is to `simulate`. Nothing, if scheduling does not need its kind.
using Role = std::variant<std::monostate, Kind, const Controller*, RuleKind>;

/// One object of the input, not yet decoded.
struct Manifest {
  const SourceFile* file = nullptr;
  std::string_view json;
  std::string api_version;
  std::string kind;
  /// Empty for a kind that has none.
  std::string ns;
  std::string name;
  Role role;
  /// The object comes from a snapshot, whose UIDs may be inconsistent.
  bool is_of_snapshot = false;
  std::optional<WallTime> created;
  Owner owner;
  /// It is a change to preview. `replaced` is then the object that it takes the place of, or null.
  bool is_change = false;
  std::shared_ptr<const Manifest> replaced;
  /// Set if its JSON is in no file: the patch that it comes from, or the workload whose controller would create it.
  std::shared_ptr<const Manifest> origin;

  bool is_workload() const { return std::holds_alternative<const Controller*>(role); }
  bool is_pod_group() const {
    return std::holds_alternative<Kind>(role) && (bit_of(std::get<Kind>(role)) & group_kinds) != 0;
  }

  /// `FILE:LINE: KIND NAME`, with the line of the field at `path`.
  std::string describe(const FieldPath& path = {}) const {
    if (origin) return origin->describe(path);
    const auto object = name.empty() ? kind : cat(kind, " ", ns, ns.empty() ? "" : "/", truncated(name, 253));
    return cat(file->locate(json, path), object.empty() ? "" : ": ", object);
  }

  /// Runs `work`, and gives a FieldError the file, the line and the object. `base` leads to where its paths start.
  template <class Work>
  auto blamed(Work&& work, const FieldPath& base = {}) const {
    try {
      return work();
    } catch (const FieldError& error) {
      const FieldError whole{base / error.path(), error.problem()};
      throw InputError{cat(describe(whole.path()), ": ", whole.what())};
    }
  }
};

}  // namespace troupe
