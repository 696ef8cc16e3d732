#!/usr/bin/env python3
"""Measures how much of a cluster's GPUs `troupe simulate` hands out, when an openb trace asks for fractions of them."""

from __future__ import annotations

import argparse
import json
import random
import statistics
import tempfile
from collections import Counter
from pathlib import Path

import loads
import offline
from devices import DRIVER, cluster_wide
from loads import GPU, NAME, Load
from processes import progress, write_config
from report import aligned

# A GPU has this many MiB, so that one is a thousandth of it.
WHOLE = 1000
DEMAND = 1.3


def overloaded(trace: Path, seed: int) -> tuple[Load, dict[str, int], int]:
    """Also returns the thousandths that each pod wants of each of its GPUs, and how many GPUs there are."""
    machines = [row for row in loads.trace_rows(trace, "*node_list*.csv", "cpu_milli", "memory_mib", "gpu") if row[2]]
    jobs = loads.trace_rows(trace, "*pod_list*.csv", "cpu_milli", "memory_mib", "num_gpu", "gpu_milli")
    if not machines or not any(count * part for _, _, count, part in jobs):
        raise SystemExit(f"{trace} has no GPUs, or no pod that asks for one")
    total = sum(gpus for _, _, gpus in machines)
    load = Load([], [], [cluster_wide("DeviceClass", NAME, {"extendedResourceName": GPU})])
    policy = {"default": f"{WHOLE}Mi", "validRange": {"min": "1Mi", "step": "1Mi"}}
    memory = {"value": f"{WHOLE}Mi", "requestPolicy": policy}
    shared = {"allowMultipleAllocations": True, "capacity": {"memory": memory}}
    for index, (millicores, mebibytes, gpus) in enumerate(machines):
        load.nodes.append(loads.node(index, millicores, mebibytes))
        name = load.nodes[-1]["metadata"]["name"]
        load.fixtures.append(cluster_wide("ResourceSlice", name, {
            "driver": DRIVER, "nodeName": name, "pool": {"name": name, "resourceSliceCount": 1},
            "devices": [{"name": f"g{each}", **shared} for each in range(gpus)]}))

    dice, asked, parts = random.Random(seed), 0, {}
    dice.shuffle(jobs)
    while asked < DEMAND * total * WHOLE:
        index = len(load.pods)
        millicores, mebibytes, count, part = jobs[index] if index < len(jobs) else dice.choice(jobs)
        load.pods.append(loads.pod(index, millicores, mebibytes, count))
        metadata = load.pods[-1]["metadata"]
        if count and part < WHOLE:
            metadata["annotations"] = {"gpu-memory": str(part)}
        parts[metadata["name"]] = part
        asked += count * part
    return load, parts, total


def allocated(troupe: str, trace: Path, seed: int, folder: Path, profile: dict[str, object]) -> float:
    load, parts, total = overloaded(trace, seed)
    file = offline.write(load, folder / "packing.json")
    offline.simulate(troupe, file, "--config", write_config(folder / "config.json", profile))
    taken: Counter[tuple[str, str]] = Counter()
    for pod in json.loads(file.with_suffix(".out").read_text())["pods"]:
        for device in pod.get("devices", []):
            taken[device["pool"], device["device"]] += parts[pod["name"]]
    if max(taken.values(), default=0) > WHOLE:
        raise SystemExit(f"a GPU is over-committed: {taken.most_common(1)}")
    return taken.total() / (total * WHOLE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("troupe", help="the binary")
    parser.add_argument("--trace", type=Path, required=True, help="a folder with an openb node list and pod list")
    parser.add_argument("--seeds", type=int, default=3, help="the mean of this many orders of the pods is reported")
    options = parser.parse_args()
    rows = [["scores", "GPUs allocated"]]
    with tempfile.TemporaryDirectory() as folder:
        for name in ("default", "LeastAllocated", "MostAllocated"):
            progress(f"packing by {name}")
            mean = statistics.mean(allocated(options.troupe, options.trace, seed, Path(folder), offline.PROFILES[name])
                                   for seed in range(options.seeds))
            rows.append([name, f"{mean:.2%}"])
    progress("")
    print(aligned(rows))


if __name__ == "__main__":
    main()
