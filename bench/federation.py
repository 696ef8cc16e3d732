#!/usr/bin/env python3
"""Counts what members are written while many preferences settle, and then at rest, by the API servers' own metrics."""

from __future__ import annotations

import argparse
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import members
from control_plane import ControlPlane, unused_ports, wait_until

TYPES = "types.kubefed.io/v1beta1"
PREFERENCES = "scheduling.kubefed.io/v1alpha1"
REPLICAS_EACH = 2
REST_SECONDS = 30


def writes(plane: ControlPlane, *resources: str) -> int:
    return sum(int(float(line.split()[-1])) for line in plane.call("GET", "/metrics").splitlines()
               if line.startswith("apiserver_request_total{") and any(f'resource="{r}"' in line for r in resources)
               and any(f'verb="{verb}"' in line for verb in ("POST", "PUT", "PATCH", "DELETE")))


def create(host: ControlPlane, version: str, kind: str, name: str, spec: dict[str, Any]) -> None:
    host.call("POST", f"/apis/{version}/namespaces/bench/{kind.lower()}s",
              {"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec})


def add_load(host: ControlPlane, count: int, total: int) -> None:
    host.call("POST", "/api/v1/namespaces", {"metadata": {"name": "bench"}})
    create(host, TYPES, "FederatedNamespace", "bench", {"placement": {"clusterSelector": {}}})
    for name in (f"app-{index}" for index in range(count)):
        pod = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "app", "image": "app"}]}}
        create(host, TYPES, "FederatedDeployment", name,
               {"template": {"spec": {"selector": {"matchLabels": {"app": name}}, "template": pod}}})
        create(host, PREFERENCES, "ReplicaSchedulingPreference", name,
               {"targetKind": "FederatedDeployment", "totalReplicas": total})


def has_settled(host: ControlPlane, planes: list[ControlPlane], count: int) -> bool:
    time.sleep(2)
    for plane in planes:
        copies = plane.call("GET", "/apis/apps/v1/deployments")["items"]
        if [copy["spec"]["replicas"] for copy in copies] != [REPLICAS_EACH] * count:
            return False
    return all(target.get("status", {}).get("observedGeneration") == target["metadata"]["generation"]
               and target["status"]["conditions"][0]["status"] == "True"
               for target in host.call("GET", f"/apis/{TYPES}/federateddeployments")["items"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("troupe", type=Path, help="the binary")
    parser.add_argument("--preferences", type=int, default=1000)
    parser.add_argument("--members", type=int, default=3)
    options = parser.parse_args()
    with ExitStack() as stack:
        host, *planes = (stack.enter_context(ControlPlane()) for _ in range(options.members + 1))
        members.install(host, options.troupe)
        for index, plane in enumerate(planes):
            members.register(host, f"member-{index}", plane)
        add_load(host, options.preferences, REPLICAS_EACH * len(planes))

        def counts() -> tuple[int, int]:
            return (sum(writes(plane, "deployments") for plane in planes),
                    writes(host, "federateddeployments", "replicaschedulingpreferences"))

        before, start = counts(), time.monotonic()
        host.launch([str(options.troupe), "run", "--kubeconfig", str(host.kubeconfig()),
                     "--listen", f"127.0.0.1:{unused_ports(1)[0]}"], host.folder / "troupe.log")
        wait_until("all have settled", lambda: has_settled(host, planes, options.preferences), seconds=600)
        seconds, settled = time.monotonic() - start, counts()
        time.sleep(REST_SECONDS)
        print(f"settled in {seconds:.0f} s\n"
              f"writes a copy: {(settled[0] - before[0]) / options.preferences / len(planes):.2f}\n"
              f"writes a federated object: {(settled[1] - before[1]) / options.preferences:.2f}\n"
              f"writes in {REST_SECONDS} s at rest: {sum(counts()) - sum(settled)}")


if __name__ == "__main__":
    main()
