#include <absl/strings/str_split.h>

#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/dialects/dialect_codec.hpp"
#include "core/admission/admission.hpp"

// YuniKorn's task groups.

namespace troupe {
namespace {

constexpr std::string_view task_groups_key = "yunikorn.apache.org/task-groups";
constexpr std::int64_t most_task_group_members = 10'000;

RoleTemplate decode_task_group(const Field& group) {
  PodSpec spec{.containers = {{.resources = {group["minResource"].resources()}}}};
  auto constraints = decode_constraints(group);
  add_default_tolerations(constraints.tolerations);
  return {group["name"].required_text(), group["minMember"].int32(0, 0), group["labels"].labels(), demand_of(spec),
          std::move(constraints)};
}

void decode_task_groups(std::string_view text, DeclaredGang& declared) {
  JsonParser parser;
  const auto list = parser.parse(text);
  if (!list || !list->is_list()) throw UnreadableMark{task_groups_key, text, "is not a JSON list"};
  try {
    declared.roles = list->collect(decode_task_group);
  } catch (const FieldError& error) {
    throw UnreadableMark{task_groups_key, text, cat("has a fault: ", error.what())};
  }
  std::int64_t sum = 0;
  std::set<std::string_view> names;
  for (const auto& role : declared.roles) {
    if (!names.insert(role.role).second) throw UnreadableMark{task_groups_key, text, "has two groups of one name"};
    sum += role.min;
  }
  if (sum > most_task_group_members)
    throw UnreadableMark{task_groups_key, text, cat("has more members than the limit of ", most_task_group_members)};
  declared.min = static_cast<std::int32_t>(std::max<std::int64_t>(1, sum));
}

Duration decode_placeholder_timeout(const Field& annotations) {
  constexpr std::string_view key = "yunikorn.apache.org/schedulingPolicyParameters";
  constexpr std::string_view parameter = "placeholderTimeoutInSeconds=";
  for (const std::string& word : std::vector<std::string>(absl::StrSplit(annotations[key].text(), ' '))) {
    if (!word.starts_with(parameter)) continue;
    const auto seconds = parse_integer(std::string_view{word}.substr(parameter.size()));
    if (!seconds || *seconds < 0 || *seconds > INT32_MAX) throw UnreadableMark{key, word, "is not a number of seconds"};
    if (*seconds > 0) return *seconds * 1s;
  }
  return 900s;
}

/// The last segment of a name such as `root.research.vision`.
void take_yunikorn_queue(std::string_view path, Membership& says) {
  if (path.empty() || !says.queue.empty()) return;
  says.queue = path.substr(path.rfind('.') + 1);
  says.is_queue_optional = true;
}

}  // namespace

bool join_yunikorn(const PodMarks& marks, Membership& says) {
  static const Shared<Dialect> dialect{{.name = "yunikorn"}};
  constexpr std::string_view role_key = "yunikorn.apache.org/task-group-name";
  take_yunikorn_queue(marks.label_or_annotation("yunikorn.apache.org/queue"), says);
  const auto role = marks.annotations[role_key].view();
  const auto groups = marks.annotations[task_groups_key].view();
  if (role.empty() && groups.empty()) return false;
  auto application = marks.label_or_annotation("yunikorn.apache.org/app-id");
  for (const auto* key : {"applicationId", "spark-app-selector"}) {
    if (application.empty()) application = marks.labels[key].view();
  }
  if (application.empty())
    throw UnreadableMark{role.empty() ? task_groups_key : role_key, role.empty() ? groups : role,
                         "needs yunikorn.apache.org/app-id beside it"};
  DeclaredGang declared{.min_key = std::string{task_groups_key}};
  if (!groups.empty()) {
    decode_task_groups(groups, declared);
    declared.placeholder_timeout = decode_placeholder_timeout(marks.annotations);
    // A pod in no task group, as one that submits the others, must start with them.
    if (std::ranges::count(declared.roles, role, &RoleTemplate::role) == 0) ++declared.min;
  }
  take_yunikorn_queue(marks.labels["queue"].view(), says);
  says.group = application;
  says.role = role;
  says.dialect = dialect;
  says.declared = std::move(declared);
  return true;
}

}  // namespace troupe
