"""Runs troupe on a local control plane with fake nodes, until Ctrl-C."""

from __future__ import annotations

import argparse
import shlex
import signal
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import members
from api_client import RequestFailed
from control_plane import (DEVICES, ControlPlane, MissingProgram, gpu_class, gpu_slice, gpu_template, locate,
                           node_object, unused_ports)
from pod_network import TROUPE_PORT, PodNetwork


def add_nodes(plane: ControlPlane) -> None:
    for zone in "abc":
        labels = {"topology.kubernetes.io/zone": f"zone-{zone}"}
        plane.call("POST", "/api/v1/nodes", node_object(f"cpu-{zone}", "8", "32Gi", labels))
        plane.call("POST", "/api/v1/nodes", node_object(f"gpu-{zone}", "32", "256Gi", labels, {"nvidia.com/gpu": "4"}))


def add_devices(plane: ControlPlane) -> None:
    plane.call("POST", f"/apis/{DEVICES}/deviceclasses", gpu_class("gpu.example.com"))
    plane.call("POST", f"/apis/{DEVICES}/namespaces/default/resourceclaimtemplates",
               gpu_template("one-gpu", "gpu.example.com"))
    for zone in "ab":
        labels = {"topology.kubernetes.io/zone": f"zone-{zone}"}
        plane.call("POST", "/api/v1/nodes", node_object(f"dra-{zone}", "32", "256Gi", labels))
        plane.call("POST", f"/apis/{DEVICES}/resourceslices", gpu_slice(f"dra-{zone}", 4))


def play_kubelet(plane: ControlPlane) -> None:
    """Starts the pods that are bound, and removes those that are being deleted."""
    for pod in plane.call("GET", "/api/v1/pods?fieldSelector=spec.nodeName!%3D")["items"]:
        path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"
        with suppress(RequestFailed):
            if "deletionTimestamp" in pod["metadata"]:
                # The Job controller keeps its finalizer on a pod until that has ended.
                if pod["status"]["phase"] in ("Pending", "Running"):
                    plane.call("PATCH", f"{path}/status", {"status": {"phase": "Failed"}})
                plane.call("DELETE", path, {"gracePeriodSeconds": 0})
            elif pod["status"]["phase"] == "Pending":
                plane.call("PATCH", f"{path}/status", {"status": {"phase": "Running"}})


def add_members(host: ControlPlane, troupe: Path, count: int, stack: ExitStack) -> None:
    members.install(host, troupe)
    for name in (f"member-{index + 1}" for index in range(count)):
        member = stack.enter_context(ControlPlane())
        members.register(host, name, member)
        print(f"{name}: kubectl --kubeconfig {shlex.quote(str(member.kubeconfig()))}", flush=True)


def publish(plane: ControlPlane, network: PodNetwork, port: int) -> None:
    """Makes what `kubectl troupe` looks for, as the chart would."""
    network.add_troupe("kube-system", "troupe-0", "default", port)
    plane.call("POST", "/api/v1/namespaces/kube-public/configmaps", {
        "metadata": {"name": "kube-system.troupe", "labels": {"app.kubernetes.io/name": "troupe"}},
        "data": {"namespace": "kube-system", "pods": "troupe-0", "port": str(TROUPE_PORT), "scheme": "http"}})


def serve(troupe: Path, member_count: int) -> int:
    kubectl_folder = Path(locate("kubectl")).parent
    print("Starting etcd and kube-apiserver...", flush=True)
    with ControlPlane() as plane, ExitStack() as stack:
        add_nodes(plane)
        add_devices(plane)
        plane.start_controllers("job-controller", "resourceclaim-controller", "garbage-collector-controller")
        if member_count > 0:
            add_members(plane, troupe, member_count, stack)
        kubeconfig, log = plane.kubeconfig(), plane.folder / "troupe.log"
        port = unused_ports(1)[0]
        address = f"127.0.0.1:{port}"
        publish(plane, stack.enter_context(PodNetwork(plane)), port)
        process = plane.launch([str(troupe), "run", "--kubeconfig", str(kubeconfig), "--listen", address,
                                "--scheduler-name", "default-scheduler", "--instance-name", "troupe-0"], log)
        folders = shlex.quote(f"{troupe.parent}:{kubectl_folder}")
        print(f"""
troupe is scheduling on eight fake nodes. In another terminal:

  export KUBECONFIG={shlex.quote(str(kubeconfig))} PATH={folders}:"$PATH"
  kubectl run web --image nginx
  kubectl get pods -o wide
  kubectl troupe jobs

Its page is at http://{address}/, and its metrics at http://{address}/metrics.

The nodes gpu-* have a device plugin's nvidia.com/gpu. The nodes dra-* have devices: ask for one with the
ResourceClaimTemplate one-gpu, or as example.com/gpu, to which the annotation gpu-fraction may be added.
Pods and Jobs work. No other workload controller runs. troupe logs to {log}.
Ctrl-C stops everything and removes these files.""", flush=True)
        while process.poll() is None:
            play_kubelet(plane)
            time.sleep(0.5)
        print(f"troupe exited:\n{log.read_text()}", file=sys.stderr)
    return 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--troupe", type=Path, required=True, help="the binary")
    parser.add_argument("--members", type=int, default=0, help="member clusters to start and register")
    options = parser.parse_args()
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    try:
        return serve(options.troupe.resolve(), options.members)
    except KeyboardInterrupt:
        return 0
    except MissingProgram as missing:
        print(missing, file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())
