#pragma once

#include "adapters/codec/field.hpp"
#include "core/model/constraints.hpp"

namespace troupe {

// The volume plugins that came before CSI. Kubernetes hands most of them to a CSI driver.

/// Decodes a pod's volume or a PersistentVolume's spec. An RBD image gives one disk for each monitor, since two pods
/// conflict if they share any monitor. Throws FieldError.
std::vector<InlineDisk> decode_disks(const Field& volume);

/// The CSI driver that an in-tree provisioner migrates to. Any other provisioner is returned unchanged.
std::string csi_driver_for(const std::string& provisioner);

}  // namespace troupe
