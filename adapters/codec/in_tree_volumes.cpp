#include "adapters/codec/in_tree_volumes.hpp"

#include <array>

namespace troupe {
namespace {

struct InTreePlugin {
  std::string_view source;
  std::string_view id_field;
  /// Empty if the plugin has no CSI migration.
  std::string_view provisioner;
  std::string_view driver;
  bool exclusive = false;
};

constexpr std::array<InTreePlugin, 9> in_tree_plugins{{
    {"awsElasticBlockStore", "volumeID", "kubernetes.io/aws-ebs", "ebs.csi.aws.com", true},
    {"gcePersistentDisk", "pdName", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io", true},
    {"azureDisk", "diskURI", "kubernetes.io/azure-disk", "disk.csi.azure.com"},
    {"azureFile", "shareName", "kubernetes.io/azure-file", "file.csi.azure.com"},
    {"cinder", "volumeID", "kubernetes.io/cinder", "cinder.csi.openstack.org"},
    {"portworxVolume", "volumeID", "kubernetes.io/portworx-volume", "pxd.portworx.com"},
    {"vsphereVolume", "volumePath", "kubernetes.io/vsphere-volume", "csi.vsphere.vmware.com"},
    {"iscsi", "iqn", "", "", true},
    {"rbd", "image", "", "", true},
}};

}  // namespace

std::vector<InlineDisk> decode_disks(const Field& volume) {
  std::vector<InlineDisk> disks;
  volume.for_each_member([&](std::string_view key, const Field& source) {
    const auto* plugin = std::ranges::find(in_tree_plugins, key, &InTreePlugin::source);
    if (plugin == in_tree_plugins.end() || !source) return;
    InlineDisk disk{std::string{key}, source[plugin->id_field].text(), std::string{plugin->driver}, plugin->exclusive,
                    source["readOnly"].flag()};
    if (key == "awsElasticBlockStore") {
      // The CSI driver knows `aws://ZONE/vol-1` as `vol-1`. Pods cannot share an EBS volume, even read-only.
      disk.id.erase(0, disk.id.rfind('/') + 1);
      disk.read_only = false;
    }
    if (key != "rbd") {
      disks.push_back(std::move(disk));
      return;
    }
    const auto pool = source["pool"].view();
    source["monitors"].for_each([&](const Field& monitor) {
      disks.emplace_back(disk).id = cat(monitor.view(), "/", pool.empty() ? "rbd" : pool, "/", disk.id);
    });
  });
  return disks;
}

std::string csi_driver_for(const std::string& provisioner) {
  const auto* plugin = std::ranges::find(in_tree_plugins, provisioner, &InTreePlugin::provisioner);
  return plugin == in_tree_plugins.end() ? provisioner : std::string{plugin->driver};
}

}  // namespace troupe
