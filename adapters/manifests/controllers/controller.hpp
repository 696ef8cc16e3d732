#pragma once

#include "adapters/manifests/inventory.hpp"
#include "adapters/manifests/json.hpp"

namespace troupe {

/// What the controller of one workload object would create. Everything here throws FieldError.
class Expansion {
 public:
  /// The references must outlive it. `object` is the manifest, parsed.
  Expansion(const Inventory& inventory, const Manifest& manifest, const Field& object)
      : inventory{inventory}, manifest{manifest}, object{object}, spec{object["spec"]} {}

  const Inventory& inventory;
  const Manifest& manifest;
  Field object;
  Field spec;

  std::vector<WorkloadResource> pod_sets;
  /// Objects other than pods, such as a JobSet's Jobs or a PodGroup.
  std::vector<Json> objects;
  /// The controller of its pods, if scheduling reads that.
  std::optional<std::pair<Kind, Json>> watched;
  /// What is left out, and why.
  std::vector<std::string> notes;

  /// False if it is being deleted, has finished, or is suspended and not a change to preview.
  bool is_running(const Field& suspend);
  /// Checks a pod template, and returns it with this object as its controller.
  Json pod_template(const Field& given) const;
  /// Fills in the namespace, the source and the template. Returns the set, until the next is added.
  WorkloadResource& add_pods(WorkloadResource pods, const Json& pod_template, const Field& origin);
  /// An object with this one as its controller. Returns it, until the next is added.
  Json& add_object(std::string_view api_version, std::string_view kind, const std::string& name, Json spec);
  /// A PodGroup in Volcano's or scheduler-plugins' API, which the pod templates then join. `members` says how many pods
  /// of each template its minimum has.
  Json& add_gang(Kind kind, const std::string& name, std::span<const std::pair<Json*, std::int64_t>> members);
  /// The name of an object of that kind in the input whose controller this is, or else the fallback.
  std::string name_of_owned(std::string_view kind, std::string fallback) const;
  /// Throws unless that many objects or sets of pods may be made.
  static void limit(const Field& count, std::int64_t total);
};

/// Stands in for the controller of one kind.
struct Controller {
  std::string_view kind;
  std::string_view api_version;
  void (*expand)(Expansion&);
};

std::span<const Controller> controllers();

void expand_deployment(Expansion& made);
void expand_replica_set(Expansion& made);
void expand_stateful_set(Expansion& made);
void expand_daemon_set(Expansion& made);
void expand_job(Expansion& made);
void expand_volcano_job(Expansion& made);
void expand_job_set(Expansion& made);
void expand_kubeflow_job(Expansion& made);
void expand_ray_cluster(Expansion& made);
void expand_ray_job(Expansion& made);
void expand_leader_worker_set(Expansion& made);
void expand_train_job(Expansion& made);

/// Null if the field is absent.
inline Json json_of(const Field& field) { return field ? Json::parse(field.json()) : Json{}; }

void set_controller(Json& object, std::string_view api_version, std::string_view kind, const std::string& name);
void add_labels(Json& object, const Labels& labels);
/// Whether its pods say by themselves which gang they are in.
bool has_gang_marks(const Json& pod_template);
/// Keeps the pods that share their value of the label in one domain, and those with another value out of it.
void add_exclusive_placement(Json& pod_template, const std::string& label, const std::string& topology_key);

}  // namespace troupe
