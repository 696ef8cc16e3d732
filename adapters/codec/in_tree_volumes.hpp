#pragma once

#include "adapters/codec/field.hpp"
#include "core/model/constraints.hpp"

namespace troupe {

// The volume plugins that came before CSI. Kubernetes hands most of them to a CSI driver.

/// From one of a pod's volumes, or a PersistentVolume's spec. A Ceph image gives one disk for each monitor, since two
/// pods clash if they share any. Throws FieldError.
std::vector<InlineDisk> decode_disks(const Field& volume);

/// The CSI driver that stands for a StorageClass's provisioner.
std::string csi_driver_for(const std::string& provisioner);

}  // namespace troupe
