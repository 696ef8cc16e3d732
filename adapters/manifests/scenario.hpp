#pragma once

#include "adapters/codec/decoder.hpp"
#include "adapters/manifests/expanded_input.hpp"
#include "core/admission/admission.hpp"

namespace troupe {

/// The cluster that the input describes, as it is once the API server has admitted every object and the workload
/// controllers have created their pods.
class Scenario {
 public:
  struct Item {
    /// For a pod made from a template, its workload's.
    const Manifest* manifest = nullptr;
    /// Absent for a kind that the scheduler does not follow.
    std::optional<Object> object;
    /// For a pod made from a template.
    const WorkloadResource* workload = nullptr;
    Shared<WorkloadExpander::Vacancy> vacancy;
    /// The position of its manifest in the input.
    std::int64_t position = 0;
    /// For a workload.
    std::span<const WorkloadResource> pod_sets;
    /// How long a pod truly runs, if its annotation says.
    std::optional<Duration> run_time;
  };

  struct ForReplay {};

  /// The inventory must outlive the scenario. Throws InputError.
  /// Objects without a creationTimestamp are dated from `now`, if that is later than the input. Generated UIDs differ
  /// between generations.
  explicit Scenario(const Inventory& inventory, WallTime now = {}, std::uint64_t generation = 0)
      : Scenario{inventory, std::max(inventory.newest(), now), generation, false} {}
  /// Objects without a creationTimestamp are dated from the start of the input, and a workload's pods from its own.
  Scenario(const Inventory& inventory, ForReplay) : Scenario{inventory, inventory.oldest(), 0, true} {}
  Scenario(const Scenario&) = delete;
  Scenario& operator=(const Scenario&) = delete;

  /// In input order, each workload followed by its pods.
  const std::vector<Item>& items() const { return items_; }
  /// What controllers would create apart from pods, and workloads as the scheduler sees them.
  const std::vector<Object>& extras() const { return extras_; }
  /// The specs of the ResourceClaimTemplates, by namespace and name.
  const absl::flat_hash_map<std::string, Shared<ClaimSpec>>& claim_templates() const { return claim_templates_; }
  /// The pods of the input that their controller removes because of a preview's changes.
  const std::vector<Shared<Pod>>& removed_pods() const { return removed_pods_; }
  WallTime start() const { return start_; }
  std::int32_t kubernetes_version() const { return kubernetes_version_; }
  const std::vector<std::string>& notes() const { return notes_; }

  /// A pod's item in full, with its defaults. Its UID is empty unless the input gave one.
  PodSpec spec_of(const Item& item);

 private:
  Scenario(const Inventory& inventory, WallTime start, std::uint64_t generation, bool is_for_replay);

  void tell_what_is_left_out();
  void read_all_but_pods();
  Object read_object(Kind kind, const Manifest& manifest);
  void read_pods();
  void read_watched_workloads();
  void remove_outdated_pods(const Inventory& inventory);
  bool is_up_to_date(const Pod& pod, const Item& workload_item, const WorkloadResource& pods,
                     const WorkloadResource* earlier) const;
  void drop_unused_groups();
  void expand_workloads();
  void create_claims();
  void link_resource_claims();
  Claim admit_claim(const Field& object, const std::string& ns, const std::string& name) const;
  Shared<Pod> create(PodSpec spec, Item& item);
  void warn_of(const Manifest& manifest, const std::string& flaw);
  Object dated(Object object, const Item& item) const;
  /// Objects without a creationTimestamp get one in input order.
  WallTime birth_of(const Item& item) const {
    return is_for_replay_ && item.manifest->created ? *item.manifest->created
                                                    : start_ + std::chrono::microseconds{item.position};
  }
  Field parse(const Manifest& manifest);

  WallTime start_;
  bool is_for_replay_;
  std::int32_t kubernetes_version_;
  JsonParser parser_;
  Decoder decoder_;
  AdmissionRules rules_;
  std::vector<Item> items_;
  std::vector<Object> extras_;
  absl::flat_hash_map<std::string, Shared<ClaimSpec>> claim_templates_;
  std::string default_storage_class_;
  ExpandedInput input_;
  std::vector<Shared<Pod>> removed_pods_;
  std::vector<Shared<Node>> nodes_;
  std::vector<Shared<Pod>> pods_;
  absl::flat_hash_set<std::string> uids_;
  std::uint64_t uids_made_ = 0;
  std::vector<std::string> notes_;
  absl::flat_hash_set<std::string> flaws_told_;
};

}  // namespace troupe
