#!/usr/bin/env python3
"""Times `troupe simulate`, as a whole process, on generated clusters. Each load is compared with its baseline."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

VOLCANO = "scheduling.volcano.sh/v1beta1"
QUOTA = "quota.scheduling.koordinator.sh/"
NODES = 5_000


def nodes() -> Iterator[Json]:
    for index in range(NODES):
        room = {"cpu": str(16 << index % 3), "memory": f"{64 << index % 3}Gi", "pods": "110"}
        yield {"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"node-{index}"},
               "status": {"allocatable": room}}


def pod(index: int, **metadata: dict[str, str]) -> Json:
    container = {"name": "main", "image": "app:1", "resources": {"requests": {"cpu": "500m", "memory": "1Gi"}}}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"pod-{index}", **metadata},
            "spec": {"containers": [container]}}


def plain(pods: int) -> Iterator[Json]:
    return map(pod, range(pods))


def gangs(count: int, size: int, queues: int) -> Iterator[Json]:
    for index in range(queues):
        yield {"apiVersion": VOLCANO, "kind": "Queue", "metadata": {"name": f"queue-{index}"}}
    for index in range(count):
        yield {"apiVersion": VOLCANO, "kind": "PodGroup", "metadata": {"name": f"gang-{index}"},
               "spec": {"minMember": size, "queue": f"queue-{index % queues}"}}
    for index in range(count * size):
        yield pod(index, annotations={"scheduling.k8s.io/group-name": f"gang-{index // size}"})


def quotas(pods: int) -> Iterator[Json]:
    """2,000 quotas in four levels, with the pods in the leaves."""
    parents = ["koordinator-root-quota"]
    for level, count in enumerate((5, 45, 250, 1_700)):
        names = [f"quota-{level}-{index}" for index in range(count)]
        for index, name in enumerate(names):
            labels = {f"{QUOTA}parent": parents[index % len(parents)], f"{QUOTA}is-parent": str(level < 3).lower()}
            least = 2 * 10 ** (3 - level)
            yield {"apiVersion": "scheduling.sigs.k8s.io/v1alpha1", "kind": "ElasticQuota",
                   "metadata": {"name": name, "labels": labels},
                   "spec": {"min": {"cpu": least, "memory": f"{least}Gi"}, "max": {"cpu": "100k", "memory": "200Ti"}}}
        parents = names
    for index in range(pods):
        yield pod(index, labels={f"{QUOTA}name": parents[index % len(parents)]})


# Each load, and the one that it is compared with.
LOADS: dict[str, tuple[Callable[[], Iterator[Json]], str]] = {
    "plain": (lambda: plain(10_000), "plain"),
    "gangs": (lambda: gangs(1_000, 10, 10), "plain"),
    "one-gang": (lambda: gangs(1, 5_000, 1), "gangs"),
    "many-queues": (lambda: gangs(1_000, 10, 1_000), "gangs"),
    "plain-100k": (lambda: plain(100_000), "plain"),
    "quotas-100k": (lambda: quotas(100_000), "plain-100k"),
}


def seconds_a_pod(troupe: str, manifest: Path) -> float:
    began = time.perf_counter()
    output = subprocess.run([troupe, "simulate", "-f", manifest, "-o", "json"], check=True, stdout=subprocess.PIPE)
    took = time.perf_counter() - began
    summary = json.loads(output.stdout)["summary"]
    if summary["pending"]:
        raise RuntimeError(f"{manifest.stem}: {summary['pending']} pods were left pending")
    return took / int(summary["bound"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("troupe")
    parser.add_argument("--runs", type=int, default=5, help="the median of this many is reported")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, f"{name}.json") for name in LOADS}
        for name, (generate, _) in LOADS.items():
            files[name].write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": [*nodes(), *generate()]}))
        # In turns, so that a slow spell of the machine falls on all loads alike.
        runs = [{name: seconds_a_pod(options.troupe, files[name]) for name in LOADS} for _ in range(options.runs)]
    cost = {name: statistics.median(run[name] for run in runs) for name in LOADS}
    for name, (_, baseline) in LOADS.items():
        ratio = cost[name] / cost[baseline]
        print(f"{name:<12} {1 / cost[name]:>8,.0f} pods/s   {ratio:.2f} x the time a pod of {baseline}")


if __name__ == "__main__":
    main()
