#include "adapters/codec/decode_storage.hpp"

#include "adapters/codec/decode_constraints.hpp"
#include "adapters/codec/decoder.hpp"
#include "adapters/codec/in_tree_volumes.hpp"

namespace troupe {
namespace {

StorageTerms decode_terms(const Field& object, const Field& size) {
  const auto spec = object["spec"];
  StorageTerms terms{.storage_class = storage_class_of(object).value_or(""),
                     .attributes_class = spec["volumeAttributesClassName"].text(),
                     .bytes = size.quantity().units(),
                     .block = spec["volumeMode"].choice<bool>({{"", false}, {"Filesystem", false}, {"Block", true}})};
  spec["accessModes"].for_each([&](const Field& mode) {
    const auto* known = std::ranges::find(access::names, mode.view());
    if (known == access::names.end())
      mode.fail(cat("must be one of ", join(access::names, ", "), "; found ", in_quotes(mode.view())));
    terms.modes |= 1U << static_cast<unsigned>(known - access::names.begin());
  });
  return terms;
}

bool is_terminating(const Field& object) { return object["metadata"]["deletionTimestamp"].time().has_value(); }

}  // namespace

std::optional<std::string> storage_class_of(const Field& object) {
  for (const auto& name : {object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"],
                           object["spec"]["storageClassName"]}) {
    if (name) return name.text();
  }
  return std::nullopt;
}

Claim decode_claim(const Field& object) {
  const auto metadata = object["metadata"];
  const auto spec = object["spec"];
  Claim claim{.uid = metadata["uid"].text(),
              .terms = decode_terms(object, spec["resources"]["requests"]["storage"]),
              .selector = decode_selector(spec["selector"]).value_or(Selector{}),
              .volume = spec["volumeName"].text(),
              .selected_node = metadata["annotations"][annotation::selected_node].text(),
              .bind_completed = static_cast<bool>(metadata["annotations"][annotation::bind_completed]),
              .lost = object["status"]["phase"].view() == "Lost",
              .terminating = is_terminating(object)};
  metadata["ownerReferences"].for_each([&](const Field& reference) {
    if (reference["controller"].flag()) claim.owner_uid = reference["uid"].text();
  });
  return claim;
}

Volume decode_volume(const Field& object) {
  const auto spec = object["spec"];
  const auto claim = spec["claimRef"];
  const auto in_tree = decode_disks(spec);
  return {.labels = object["metadata"]["labels"].labels(),
          .terms = decode_terms(object, spec["capacity"]["storage"]),
          .node_affinity = decode_node_selector(spec["nodeAffinity"]["required"]),
          .claim = {claim["namespace"].text(), claim["name"].text(), claim["uid"].text()},
          .driver = in_tree.empty() ? spec["csi"]["driver"].text() : in_tree.front().driver,
          .handle = in_tree.empty() ? spec["csi"]["volumeHandle"].text() : in_tree.front().id,
          .available = object["status"]["phase"].view() == "Available",
          .terminating = is_terminating(object)};
}

StorageClass decode_storage_class(const Field& object) {
  const auto decode_topology = [](const Field& term) {
    return NodeTerm{term["matchLabelExpressions"].collect([](const Field& each) {
      return Requirement{each["key"].required_text(), Operator::in, each["values"].texts()};
    })};
  };
  const auto annotations = object["metadata"]["annotations"];
  return {.provisioner = object["provisioner"].required_text(),
          .delays_binding = object["volumeBindingMode"].choice<bool>(
              {{"", false}, {"Immediate", false}, {"WaitForFirstConsumer", true}}),
          .allowed_topologies = object["allowedTopologies"].collect(decode_topology),
          .is_default = annotations["storageclass.kubernetes.io/is-default-class"].view() == "true" ||
                        annotations["storageclass.beta.kubernetes.io/is-default-class"].view() == "true",
          .driver = csi_driver_for(object["provisioner"].text())};
}

CsiNode decode_csi_node(const Field& object) {
  CsiNode node;
  object["spec"]["drivers"].for_each([&](const Field& driver) {
    if (const auto count = driver["allocatable"]["count"]) node.limits[driver["name"].view()] = count.int32(0, 0);
    node.topology_keys[driver["name"].view()] = driver["topologyKeys"].texts();
  });
  return node;
}

CsiDriver decode_csi_driver(const Field& object) {
  return {.reports_capacity = object["spec"]["storageCapacity"].flag(),
          .must_be_on_node = object["spec"]["preventPodSchedulingIfMissing"].flag()};
}

StorageCapacity decode_storage_capacity(const Field& object) {
  StorageCapacity capacity{.storage_class = object["storageClassName"].text(),
                           .nodes = decode_selector(object["nodeTopology"])};
  if (const auto size = object["maximumVolumeSize"] ? object["maximumVolumeSize"] : object["capacity"])
    capacity.bytes = size.quantity().units();
  capacity.free_bytes = object["capacity"] ? object["capacity"].quantity().units() : capacity.bytes.value_or(0);
  return capacity;
}

VolumeAttachment decode_volume_attachment(const Field& object) {
  const auto spec = object["spec"];
  return {.node = spec["nodeName"].text(),
          .driver = spec["attacher"].text(),
          .volume = spec["source"]["persistentVolumeName"].text()};
}

}  // namespace troupe
