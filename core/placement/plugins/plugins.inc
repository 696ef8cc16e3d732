// One row for each plugin, which defines `PluginInfo <name>_plugin()`. Define TROUPE_PLUGIN before including this.

// The default profile, in kube-scheduler's order.
TROUPE_PLUGIN(scheduling_gates)
TROUPE_PLUGIN(priority_sort)
TROUPE_PLUGIN(node_unschedulable)
TROUPE_PLUGIN(node_name)
TROUPE_PLUGIN(taint_toleration)
TROUPE_PLUGIN(node_affinity)
TROUPE_PLUGIN(node_ports)
TROUPE_PLUGIN(node_resources_fit)
TROUPE_PLUGIN(volume_restrictions)
TROUPE_PLUGIN(node_volume_limits)
TROUPE_PLUGIN(volume_binding)
TROUPE_PLUGIN(volume_zone)
TROUPE_PLUGIN(pod_topology_spread)
TROUPE_PLUGIN(inter_pod_affinity)
TROUPE_PLUGIN(dynamic_resources)
TROUPE_PLUGIN(default_preemption)
TROUPE_PLUGIN(balanced_allocation)
TROUPE_PLUGIN(image_locality)
TROUPE_PLUGIN(default_binder)
TROUPE_PLUGIN(node_declared_features)
// troupe's own.
TROUPE_PLUGIN(device_packing)

// Off unless a profile enables them.
TROUPE_PLUGIN(binpack)
TROUPE_PLUGIN(domain_packing)

// These serve no extension point of a config. Profile runs them whatever its plugin sets say.
TROUPE_PLUGIN(elastic_quota)
TROUPE_PLUGIN(queue_affinity)
TROUPE_PLUGIN(charge_limits)
TROUPE_PLUGIN(extender)
TROUPE_PLUGIN(unsupported)

#undef TROUPE_PLUGIN
