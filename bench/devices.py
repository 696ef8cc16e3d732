#!/usr/bin/env python3
"""Times `troupe simulate` on pods with ResourceClaims, against the same pods with a device plugin's GPUs."""

from __future__ import annotations

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import loads
import offline
from api_client import Json
from loads import GROUP, NAME, VOLCANO, Load, manifest
from processes import progress
from report import aligned

DRA, DRIVER, GPUS = "resource.k8s.io/v1", "gpu.example.com", 8


def cluster_wide(kind: str, name: str, spec: Json) -> Json:
    return {"apiVersion": DRA, "kind": kind, "metadata": {"name": name}, "spec": spec}


class Gpus(Load):
    """Nodes of 8 GPUs, which a driver offers if `by_claims`, and otherwise a device plugin."""

    def __init__(self, nodes: int, by_claims: bool) -> None:
        super().__init__([loads.node(index, 128_000, 1_048_576, 0 if by_claims else GPUS) for index in range(nodes)],
                         [], must_place=0)
        self.by_claims = by_claims
        self.fixtures.append(manifest("scheduling.k8s.io/v1", "PriorityClass", NAME, value=-1))
        if not by_claims:
            return
        selector = {"cel": {"expression": f"device.driver == '{DRIVER}'"}}
        self.fixtures.append(cluster_wide("DeviceClass", NAME, {"selectors": [selector]}))
        for name in (node["metadata"]["name"] for node in self.nodes):
            devices = [{"name": f"g{index}", "attributes": {"uuid": {"string": f"{name}-{index}"}},
                        "capacity": {"memory": {"value": "80Gi"}}} for index in range(GPUS)]
            self.fixtures.append(cluster_wide("ResourceSlice", name, {
                "driver": DRIVER, "nodeName": name, "pool": {"name": name, "resourceSliceCount": 1},
                "devices": devices}))

    def pod(self, index: int, gpus: int, runs_on: int | None = None) -> Json:
        """One that runs has the device that its index names."""
        node = f"{NAME}-{runs_on}"
        pod = loads.pod(index, 4000, 16_384, 0 if self.by_claims else gpus)
        if runs_on is not None:
            pod["spec"] |= {"nodeName": node, "priorityClassName": NAME}
        if not self.by_claims:
            return pod
        name = pod["metadata"]["name"]
        pod["spec"]["resourceClaims"] = [{"name": "gpu", "resourceClaimName": name}]
        claim = manifest(DRA, "ResourceClaim", name, spec={"devices": {"requests": [
            {"name": "gpu", "exactly": {"deviceClassName": NAME, "count": gpus}}]}})
        if runs_on is not None:
            pod["metadata"]["uid"], pod["spec"]["priority"] = name, -1
            result = {"request": "gpu", "driver": DRIVER, "pool": node, "device": f"g{index % GPUS}"}
            claim["status"] = {"allocation": {"devices": {"results": [result]}},
                               "reservedFor": [{"resource": "pods", "name": name, "uid": name}]}
        self.fixtures.append(claim)
        return pod


def singles(nodes: int, by_claims: bool) -> Gpus:
    load = Gpus(nodes, by_claims)
    load.pods = [load.pod(index, 1) for index in range(nodes * (GPUS + 1))]
    load.must_place = nodes * GPUS
    return load


def gangs(nodes: int, by_claims: bool) -> Gpus:
    load = Gpus(nodes, by_claims)
    load.crds = ("volcano",)
    load.pods = [load.pod(index, GPUS) for index in range(2 * nodes)]
    load.fixtures += [manifest(VOLCANO, "PodGroup", f"gang-{index}", spec={"minMember": 5})
                      for index in range(len(load.pods) // 5)]
    for index, member in enumerate(load.pods):
        member["metadata"]["annotations"] = {GROUP: f"gang-{index // 5}"}
    load.must_place = nodes
    return load


def preempt(nodes: int, by_claims: bool) -> Gpus:
    load = Gpus(nodes, by_claims)
    running = [load.pod(10 ** 6 * GPUS + index, 1, index // GPUS) for index in range(nodes * GPUS)]
    load.fixtures += running
    load.pods = [load.pod(index, 2) for index in range(nodes)]
    load.must_place = nodes
    return load


LOADS: dict[str, Callable[[int, bool], Gpus]] = {"singles": singles, "gangs": gangs, "preempt": preempt}


def cpu_seconds(troupe: str, load: Gpus, file: Path, runs: int) -> float:
    offline.write(load, file)
    cost = offline.median([offline.simulate(troupe, file) for _ in range(runs)])
    offline.checked_places(load, file)
    pods = json.loads(file.with_suffix(".out").read_text())["pods"]
    held = Counter((each["pool"], each["device"]) for pod in pods for each in pod.get("devices", []))
    if max(held.values(), default=0) != int(load.by_claims):
        raise SystemExit(f"{file.stem}: devices are not each allocated once: {held.most_common(1)}")
    return cost.cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("troupe", help="the binary")
    parser.add_argument("--runs", type=int, default=5, help="the median of this many is reported")
    parser.add_argument("--nodes", type=int, default=2000, help="a multiple of 50")
    options = parser.parse_args()
    rows = [["load", "CPU s", "with a device plugin", "against a tenth of the size"]]
    with tempfile.TemporaryDirectory() as folder:
        for name, make in LOADS.items():
            progress(f"timing {name}")
            whole, plugin, tenth = (
                cpu_seconds(options.troupe, make(nodes, by_claims), Path(folder) / f"{name}.json", options.runs)
                for nodes, by_claims in ((options.nodes, True), (options.nodes, False), (options.nodes // 10, True)))
            rows.append([name, f"{whole:.2f}", f"{plugin:.2f}", f"{whole / max(tenth, 0.01):.1f} x"])
    progress("")
    print(aligned(rows))


if __name__ == "__main__":
    main()
