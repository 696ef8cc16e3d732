#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/decoder.hpp"
#include "adapters/codec/dialects/dialect_codec.hpp"

// The objects that scheduling reads only for the pods that they select or own.

namespace troupe {
namespace {

Selector selector_in(const Field& object) { return decode_selector(object["spec"]["selector"]).value_or(Selector{}); }
Selector label_set_in(const Field& object) { return Selector::of(object["spec"]["selector"].labels()); }

}  // namespace

Namespace decode_name_space(const Field& object) {
  return {.labels = object["metadata"]["labels"].labels(),
          .queue = object["metadata"]["annotations"][annotation::queue_name].text()};
}

Service decode_service(const Field& object) { return {.selector = label_set_in(object)}; }

ReplicaSet decode_replica_set(const Field& object) {
  return {.selector = selector_in(object), .gangs = decode_annotated_owner(Kind::replica_set, object)};
}

StatefulSet decode_stateful_set(const Field& object) {
  return {.selector = selector_in(object), .gangs = decode_annotated_owner(Kind::stateful_set, object)};
}

ReplicationController decode_replication_controller(const Field& object) {
  return {.selector = label_set_in(object), .gangs = decode_annotated_owner(Kind::replication_controller, object)};
}

DisruptionBudget decode_disruption_budget(const Field& object) {
  DisruptionBudget budget{.selector = selector_in(object), .allowed = object["status"]["disruptionsAllowed"].int32()};
  object["status"]["disruptedPods"].for_each_member(
      [&](std::string_view pod, const Field&) { budget.disrupted.emplace_back(pod); });
  return budget;
}

}  // namespace troupe
