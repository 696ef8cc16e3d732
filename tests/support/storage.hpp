#pragma once

#include "tests/support/builders.hpp"

namespace troupe::test {

inline constexpr std::string_view csi_driver = "disk.example.com";

inline Object delayed_class(std::string_view yaml = "") {
  return object(Kind::storage_class, "late",
                cat("provisioner: ", csi_driver, ", volumeBindingMode: WaitForFirstConsumer, ", yaml));
}

inline Object static_class() { return delayed_class("provisioner: kubernetes.io/no-provisioner"); }

/// Of the class `late`.
inline Object claim(const std::string& name, int gibibytes, std::string_view spec = "", std::string_view rest = "") {
  return object(Kind::claim, name,
                cat("spec: {storageClassName: late, accessModes: [ReadWriteOnce], resources: {requests: {storage: ",
                    gibibytes, "Gi}}, ", spec, "}, ", rest));
}

/// Bound to the volume of the same name.
inline Object bound_claim(const std::string& name, std::string_view spec = "") {
  return claim(name, 1, cat("volumeName: ", name, ", ", spec),
               "metadata: {annotations: {pv.kubernetes.io/bind-completed: 'yes'}}");
}

/// Of the class `late`, Available, and reached only from `host` if one is given.
inline Object volume(const std::string& name, int gibibytes, std::string_view host = "", std::string_view spec = "",
                     std::string_view rest = "") {
  const auto affinity =
      cat("nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: "
          "In, values: [",
          host, "]}]}]}}, ");
  return object(Kind::volume, name,
                cat("spec: {storageClassName: late, accessModes: [ReadWriteOnce], capacity: {storage: ", gibibytes,
                    "Gi}, csi: {driver: ", csi_driver, ", volumeHandle: ", name, "}, ", host.empty() ? "" : affinity,
                    spec, "}, status: {phase: Available}, ", rest));
}

}  // namespace troupe::test
