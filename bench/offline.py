#!/usr/bin/env python3
"""Times `troupe simulate`, as a whole process, and checks what it placed."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path

import checks
import loads
from loads import GPU, LOADS, Load
from processes import progress, write_config
from report import aligned

NODES, PODS = 5000, 10_000
# Each load, and the one that it is compared with.
CASES: dict[str, tuple[Callable[[], Load], str]] = {
    **{name: (partial(LOADS[name], NODES, PODS), "plain")
       for name in ("plain", "unlike", "spread", "anti-affinity", "gang")},
    "plain x 10": (partial(LOADS["plain"], 10 * NODES, 10 * PODS), "plain"),
    "one gang of 5,000": (partial(loads.gangs, NODES, 5000, size=5000, queues=1), "gang"),
    "gangs in 1,000 queues": (partial(loads.gangs, NODES, PODS, queues=1000), "gang"),
    "100,000 pods": (partial(LOADS["plain"], NODES, 100_000), "plain"),
    "100,000 in 2,000 quotas": (partial(loads.quotas, NODES, 100_000, (5, 45, 250, 1700), 1), "100,000 pods"),
}
# Each runs with and without the Queue `default`.
for title, maker in (("140,000 running", partial(loads.mostly_running, NODES, 140_000, PODS, False)),
                     ("140,000 running, full", partial(loads.mostly_running, NODES, 140_000, PODS, True)),
                     ("preemption", partial(loads.preemption, NODES, PODS))):
    CASES[title] = (maker, "plain")
    CASES[f"{title} in a Queue"] = (partial(loads.in_default_queue, maker), title)


def scoring_by(strategy: str, **more: object) -> dict[str, object]:
    weights = [{"name": each, "weight": 1} for each in ("cpu", "memory", GPU)]
    arguments = {"scoringStrategy": more | {"type": strategy, "resources": weights}}
    return {"pluginConfig": [{"name": "NodeResourcesFit", "args": arguments}]}


PROFILES: dict[str, dict[str, object]] = {
    "default": {}, "LeastAllocated": scoring_by("LeastAllocated"), "MostAllocated": scoring_by("MostAllocated"),
    "RequestedToCapacityRatio": scoring_by("RequestedToCapacityRatio", requestedToCapacityRatio={
        "shape": [{"utilization": 0, "score": 0}, {"utilization": 100, "score": 10}]})}


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    mebibytes: float


def write(load: Load, path: Path) -> Path:
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": load.nodes + load.fixtures + load.pods}))
    return path


def simulate(troupe: str, manifest: Path, *flags: str, command: str = "simulate") -> Cost:
    """GNU time is in between, because a child's peak memory starts at its parent's."""
    with manifest.with_suffix(".out").open("wb") as output:
        began = time.perf_counter()
        ended = subprocess.run(["time", "-f", "%U %S %M", troupe, command, "-f", manifest, "-o", "json", *flags],
                               stdout=output, stderr=subprocess.PIPE, text=True)
        seconds = time.perf_counter() - began
    if ended.returncode:
        raise SystemExit(ended.stderr)
    user, system, kibibytes = map(float, ended.stderr.split()[-3:])
    return Cost(seconds, user + system, kibibytes / 1024)


def checked_places(load: Load, manifest: Path) -> dict[str, str]:
    result = json.loads(manifest.with_suffix(".out").read_text())
    places = {pod["name"]: pod["node"] for pod in result["pods"] if pod["node"]}
    if faults := checks.faults(load, [*((pod["name"], "") for pod in result["evicted"]), *places.items()]):
        raise SystemExit(f"{manifest.stem}: {len(faults)} faults, such as: {faults[0]}")
    return places


def median(costs: list[Cost]) -> Cost:
    return Cost(*(float(statistics.median(column)) for column in zip(*map(astuple, costs))))


def generated(troupe: str, folder: Path, runs: int) -> list[list[str]]:
    pods, files = {}, {}
    for name, (make, _) in CASES.items():
        progress(f"checking {name}")
        load = make()
        files[name] = write(load, folder / f"{name}.json")
        simulate(troupe, files[name])
        pods[name] = len(checked_places(load, files[name])) or len(load.pods)
    progress("timing")
    # In turns, so that a slow spell of the machine falls on all loads alike.
    turns = [{name: simulate(troupe, files[name]) for name in CASES} for _ in range(runs)]
    costs = {name: median([turn[name] for turn in turns]) for name in CASES}
    rows = [["load", "pods/s", "peak MiB", "against", "time", "time a pod", "CPU", "memory"]]
    for name, (_, other) in CASES.items():
        cost, slower = costs[name], costs[name].seconds / costs[other].seconds
        rows.append([name, f"{pods[name] / cost.seconds:,.0f}", f"{cost.mebibytes:.0f}", other, f"{slower:.2f} x",
                     f"{slower * pods[other] / pods[name]:.2f} x",
                     f"{cost.cpu_seconds / costs[other].cpu_seconds:.2f} x",
                     f"{cost.mebibytes / costs[other].mebibytes:.2f} x"])
    return rows


def traced(troupe: str, folder: Path, runs: int, load: Load) -> list[list[str]]:
    manifest = write(load, folder / "trace.json")
    gpus = sum(checks.amounts(node["status"]["allocatable"])[GPU] for node in load.nodes)
    rows = [["strategy", "CPU s", "pods placed", "GPUs allocated"]]
    for name, profile in PROFILES.items():
        config = write_config(folder / "config.json", profile)
        cost = median([simulate(troupe, manifest, "--config", config) for _ in range(runs)])
        places = checked_places(load, manifest)
        taken = sum(checks.requests(pod)[GPU] for pod in load.pods if pod["metadata"]["name"] in places)
        rows.append([name, f"{cost.cpu_seconds:.2f}", f"{len(places):,}", f"{taken / gpus:.1%}" if gpus else "-"])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("troupe", help="the binary")
    parser.add_argument("--runs", type=int, default=5, help="the median of this many is reported")
    parser.add_argument("--trace", type=Path, help="place this openb folder under each scoring strategy instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = (traced(options.troupe, Path(folder), options.runs, loads.trace(options.trace)) if options.trace
                else generated(options.troupe, Path(folder), options.runs))
    progress("")
    print(aligned(rows))


if __name__ == "__main__":
    main()
