#pragma once

#include <nlohmann/json_fwd.hpp>

#include "adapters/codec/field.hpp"
#include "core/model/pod_group.hpp"
#include "core/model/selecting.hpp"

namespace troupe {

// Everything here that reads a Field throws FieldError.

/// The fields that most PodGroups have: `minMember`, `minResources`, the waiting time, and a phase with pod counts.
PodGroup decode_common_fields(const Field& object);
nlohmann::json encode_common_status(const GroupStatus& status);

/// With the waiting time, time limit and protection in its metadata, and the conditions in `status[conditions]`.
PodGroup decode_group_metadata(const Field& object, std::string_view conditions = "conditions");
nlohmann::json encode_conditions(const std::vector<GroupCondition>& conditions);
/// Adds the condition or replaces the one of its type. It gets the date only if that changes something.
void set_condition(std::vector<GroupCondition>& conditions, GroupCondition wanted, WallTime date);

/// Reads and writes one kind of PodGroup.
struct DialectCodec {
  Shared<Dialect> dialect;

  /// Leaves the metadata to its caller.
  PodGroup (*decode)(const Field& object);
  GroupStatusRule next_status;
  nlohmann::json (*encode)(const GroupStatus& status) = encode_common_status;
  bool has_status_subresource = true;
};

#define TROUPE_KIND(...)
#define TROUPE_DIALECT(kind, ...) const DialectCodec& kind##_codec();
#include "core/model/kinds.inc"

std::span<const DialectCodec* const> dialect_codecs();
/// The kind must be one of `group_kinds`.
const DialectCodec& codec_of(Kind kind);

/// The GroupStatusRule of whichever dialect the PodGroup has.
GroupStatus next_group_status(const PodGroup& group, const GangState& state, WallTime date);

/// Where a pod or a pod template can have a gang's marks.
struct PodMarks {
  Field labels;
  Field annotations;
  Field spec;
  const Owner& owner;

  std::string_view label_or_annotation(std::string_view key) const {
    return labels[key].view().empty() ? annotations[key].view() : labels[key].view();
  }
};

/// The pod has a mark whose value makes no sense, and so must wait.
class UnreadableMark : public std::runtime_error {
 public:
  UnreadableMark(std::string_view key, std::string_view value, std::string_view problem)
      : std::runtime_error{cat("troupe cannot read ", key, ": ", in_quotes(value), " ", problem)} {}
};

/// A number of pods, from 1 up. Throws UnreadableMark.
std::int32_t count_in_mark(std::string_view key, std::string_view value);

// One for each dialect, in the order in which they win. Each returns whether the pod has its marks, fills in what they
// say, and throws UnreadableMark.
bool join_volcano(const PodMarks& marks, Membership& says);
bool join_coscheduling(const PodMarks& marks, Membership& says);
bool join_kubernetes(const PodMarks& marks, Membership& says);
bool join_by_label(const PodMarks& marks, Membership& says);
bool join_koordinator(const PodMarks& marks, Membership& says);
bool join_kai(const PodMarks& marks, Membership& says);
bool join_yunikorn(const PodMarks& marks, Membership& says);
bool join_kueue(const PodMarks& marks, Membership& says);
bool join_godel(const PodMarks& marks, Membership& says);

/// Sets `hold` for a mark that cannot be read.
Membership decode_membership(const Field& pod, const Owner& owner, std::optional<Hold>& hold);

/// For a workload object, by Volcano's annotation `group-min-member`. Blank if it has none.
Shared<OwnedGangs> decode_annotated_owner(Kind kind, const Field& object);

/// The phase and counts of scheduler-plugins' PodGroup, which Koordinator's has too.
PodGroup decode_coscheduling_group(const Field& object);
GroupStatus next_coscheduling_status(const PodGroup& group, const GangState& state, WallTime date);

}  // namespace troupe
