#include <absl/strings/ascii.h>
#include <nlohmann/json.hpp>

#include "adapters/codec/decoder.hpp"
#include "adapters/codec/dialects/dialect_codec.hpp"
#include "adapters/codec/yaml_writer.hpp"
#include "cli/commands.hpp"
#include "cli/crd_schema.hpp"
#include "core/election/heartbeat_tracker.hpp"

namespace troupe {
namespace {

Schema definition(Kind kind, const Schema& properties, const std::vector<Schema>& columns,
                  const std::vector<std::string>& short_names = {}) {
  const auto& info = info_of(kind);
  const std::string api_version{info.api_version};
  const auto slash = api_version.find('/');
  const ApiType type{api_version.substr(0, slash), api_version.substr(slash + 1), std::string{info.name},
                     std::string{info.plural}, info.namespaced};
  const bool has_status =
      kind == Kind::queue || ((bit_of(kind) & group_kinds) != 0 && codec_of(kind).has_status_subresource);
  return troupe::definition(type, has_status, properties, columns, short_names);
}

Schema queue_definition() {
  const auto names = list_of(scalar("string", "A value of the node label volcano.sh/nodegroup-name."));
  const auto groups = record_of({{"requiredDuringSchedulingIgnoredDuringExecution", names},
                                 {"preferredDuringSchedulingIgnoredDuringExecution", names}});
  const Schema spec{
      {"parent", scalar("string", "The queue above it. Default: root.")},
      {"weight", scalar("integer", "Its part of what its siblings share. Default: 1.")},
      {"priority", scalar("integer", "Higher goes first, among queues that are equally within their share.")},
      {"reclaimable", scalar("boolean", "Whether others may evict what it uses above its share. Default: true.")},
      {"capability", resource_map("The most that it may hold.")},
      {"deserved", resource_map("Its share, in place of one by weight.")},
      {"affinity", record_of({{"nodeGroupAffinity", groups}, {"nodeGroupAntiAffinity", groups}})},
      {"guarantee", record_of({{"resource", resource_map("What is kept for it and never lent.")}})}};
  Schema status{{"state", scalar("string", "Open, Closing, Closed or Unknown.")},
                {"allocated", resource_map("The requests of the pods placed in it and below it.")}};
  for (const auto phase : gang_phase_fields)
    status[std::string{phase}] = scalar("integer", cat("Its own PodGroups that are ", phase, "."));
  return definition(Kind::queue, {{"spec", record_of(spec)}, {"status", record_of(status)}},
                    {column("Parent", "string", ".spec.parent"), column("State", "string", ".status.state"),
                     column("Running", "integer", ".status.running")},
                    {"q"});
}

Schema group_definition(Kind kind) {
  Schema spec{{"minMember", scalar("integer", "How many pods must start together.")},
              {"minResources", resource_map("What those pods need in all.")}};
  Schema status{{"phase", scalar("string", "How far the gang has come.")}};
  for (const auto* count : {"running", "succeeded", "failed"})
    status[count] = scalar("integer", cat("Its pods whose phase is ", count, "."));
  std::vector columns{column("Phase", "string", ".status.phase"), column("Minimum", "integer", ".spec.minMember"),
                      column("Running", "integer", ".status.running")};
  if (kind == Kind::pod_group) {
    spec.update({{"queue", scalar("string", "Default: default.")},
                 {"priorityClassName", scalar("string", "Gives the gang its priority.")},
                 {"minTaskMember",
                  map_of({{"type", "integer"}, {"format", "int32"}}, "How many of those pods must have each role.")}});
    status["conditions"] = {{"type", "array"},
                            {"items", record_of({{"type", scalar("string", "Scheduled or Unschedulable.")}})}};
    columns.push_back(column("Queue", "string", ".spec.queue"));
  }
  return definition(kind, {{"spec", record_of(spec)}, {"status", record_of(status)}}, columns,
                    {kind == Kind::pod_group ? "pg" : "pgs"});
}

Schema command_definition() {
  return definition(Kind::command,
                    {{"action", scalar("string", "OpenQueue, CloseQueue or SyncQueue.")},
                     {"reason", scalar("string", "Not read.")},
                     {"message", scalar("string", "Not read.")},
                     {"target", record_of({{"apiVersion", scalar("string", "That of Queues.")},
                                           {"kind", scalar("string", "Queue.")},
                                           {"name", scalar("string", "The Queue's name.")}})}},
                    {column("Action", "string", ".action"), column("Target", "string", ".target.name")});
}

Schema quota_definition() {
  const Schema spec{{"min", resource_map("What it is guaranteed.")},
                    {"max", resource_map("What it may borrow up to. Only these resources count.")}};
  return definition(Kind::quota,
                    {{"spec", record_of(spec)},
                     {"status", record_of({{"used", resource_map("What its pods and its children's use.")}})}},
                    {column("Min", "string", ".spec.min"), column("Max", "string", ".spec.max"),
                     column("Used", "string", ".status.used")},
                    {"eq"});
}

Schema scheduler_definition() {
  const Schema status{{"lastUpdateTime", scalar("string", "When the instance last said that it is alive.")}};
  return troupe::definition(scheduler_objects, true,
                            {{"spec", record_of(Schema::object())}, {"status", record_of(status)}},
                            {column("Renewed", "date", ".status.lastUpdateTime")}, {});
}

Schema profile_definition() {
  const Schema text{{"type", "string"}};
  const Schema spec{{"quotaName", scalar("string", "The quota to keep at the root of its tree.")},
                    {"quotaLabels", map_of(text, "Labels for that quota.")},
                    {"resourceRatio", scalar("string", "The part of its nodes that the tree gets. Default: 1.")},
                    {"nodeSelector", record_of({{"matchLabels", map_of(text, "The labels of its nodes.")}})}};
  return definition(Kind::quota_profile, {{"spec", record_of(spec)}}, {column("Quota", "string", ".spec.quotaName")},
                    {"eqp"});
}

}  // namespace

void print_crds(const std::vector<std::string>& sets, std::ostream& out) {
  const auto print = [&](const char* set, const Schema& crd) {
    if (sets.empty() || std::ranges::count(sets, set) > 0) out << "---\n" << to_yaml(crd);
  };
  print("volcano", queue_definition());
  print("volcano", group_definition(Kind::pod_group));
  print("volcano", command_definition());
  print("coscheduling", group_definition(Kind::co_group));
  print("koordinator", quota_definition());
  print("koordinator", profile_definition());
  print("godel", scheduler_definition());
  for (const auto& crd : kubefed_definitions()) print("kubefed", crd);
  for (const auto& object : sets.empty() ? std::vector<Schema>{} : kubefed_type_configs())
    print("kubefed-types", object);
  for (const auto name : sets.empty() ? std::vector<std::string_view>{} : std::vector{root_queue, default_queue}) {
    const auto& queues = info_of(Kind::queue);
    Schema queue{{"apiVersion", queues.api_version},
                 {"kind", queues.name},
                 {"metadata", {{"name", name}}},
                 {"spec", {{"weight", 1}}}};
    if (name == default_queue) queue["spec"]["parent"] = root_queue;
    print("volcano-queues", queue);
  }
}

}  // namespace troupe
