#!/usr/bin/env python3
"""Measures troupe on a full GPU cluster with a deep backlog: offline at two sizes, and live as pods end."""

from __future__ import annotations

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import loads
import offline
from clusters import PODS, LocalClusters
from live import wait_for_quiet
from loads import GPU, GROUP, NAME, VOLCANO, Load, manifest
from processes import progress, start_troupe, unlimited
from report import aligned

GPUS_A_NODE = 8
STUCK_GANGS, ENDS = 200, 300


class FullCluster(Load):
    """A job of one GPU and of priority -1 runs on every GPU, in the queues by turns."""

    def __init__(self, nodes: int, queues: dict[str, dict[str, object]], running_in: Sequence[str]) -> None:
        super().__init__([loads.node(index, 128_000, 1_048_576, GPUS_A_NODE) for index in range(nodes)], [],
                         crds=("volcano",), must_place=0)
        self.gpus = nodes * GPUS_A_NODE
        self._dice, self._pods_made = random.Random(1), 0
        self.fixtures = [manifest("scheduling.k8s.io/v1", "PriorityClass", NAME, value=-1),
                         *(manifest(VOLCANO, "Queue", name, spec=spec) for name, spec in queues.items())]
        for slot in self._dice.sample(range(self.gpus), self.gpus):
            self.add_gang(running_in[slot // GPUS_A_NODE % len(running_in)], 1, 1,
                          nodeName=f"{NAME}-{slot % nodes}", priorityClassName=NAME)

    def add_gang(self, queue: str, size: int, gpus: int, **spec: object) -> None:
        """Each asks for its own amount of CPU, so that no two share an answer."""
        name, millicores = f"gang-{self._pods_made}", self._dice.randint(1000, 8000)
        self.fixtures.append(manifest(VOLCANO, "PodGroup", name, spec={"minMember": size, "queue": queue}))
        for index in range(self._pods_made, self._pods_made + size):
            member = loads.pod(index, millicores, 16_384, gpus, **spec)
            member["metadata"]["annotations"] = {GROUP: name}
            (self.fixtures if "nodeName" in spec else self.pods).append(member)
        self._pods_made += size


def backlog(nodes: int, gangs: int | None = None, **spec: object) -> Load:
    queues = [f"team-{index}" for index in range(10)]
    load = FullCluster(nodes, {name: {"reclaimable": False} for name in queues}, queues)
    for index in range(2 * nodes if gangs is None else gangs):
        load.add_gang(queues[index % len(queues)], 4, GPUS_A_NODE, priorityClassName=NAME, **spec)
    return load


def unfit(nodes: int) -> Load:
    return backlog(nodes, nodeSelector={"pool": "none"})


def reclaim(nodes: int) -> Load:
    load = FullCluster(nodes, {"borrower": {"deserved": {GPU: "0"}},
                               "owner": {"deserved": {GPU: str(nodes * GPUS_A_NODE)}}}, ["borrower"])
    for _ in range(load.gpus):
        load.add_gang("owner", 1, 1)
    load.must_place = load.gpus
    return load


def preempt(nodes: int) -> Load:
    load = FullCluster(nodes, {"team": {}}, ["team"])
    for _ in range(nodes):
        load.add_gang("team", 4, 1)
    load.must_place = 4 * nodes
    return load


LOADS: dict[str, Callable[[int], Load]] = {"backlog": backlog, "unfit": unfit, "reclaim": reclaim, "preempt": preempt}


def measure_offline(troupe: str, folder: Path, nodes: int, runs: int) -> str:
    rows = [["load", f"CPU s, {nodes} nodes", f"CPU s, {10 * nodes} nodes", "growth", "against backlog"]]
    files = {}
    for name, make in LOADS.items():
        for size in (nodes, 10 * nodes):
            progress(f"checking {name} on {size} nodes")
            load = make(size)
            files[name, size] = offline.write(load, folder / f"{name}-{size}.json")
            offline.simulate(troupe, files[name, size])
            offline.checked_places(load, files[name, size])
    progress("timing")
    turns = [{key: offline.simulate(troupe, file) for key, file in files.items()} for _ in range(runs)]
    seconds = {key: offline.median([turn[key] for turn in turns]).cpu_seconds for key in files}
    for name in LOADS:
        small, large = seconds[name, nodes], seconds[name, 10 * nodes]
        rows.append([name, f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f} x",
                     f"{large / seconds['backlog', 10 * nodes]:.1f} x"])
    return aligned(rows)


def milliseconds_for_an_end(troupe: str, gangs: int, has_limits: bool = False) -> float:
    """Pods end one at a time, each on another node, so no gang comes to fit."""
    load = backlog(ENDS, gangs)
    dice = random.Random(1)
    for each in load.fixtures + load.pods:
        if each["kind"] == "Pod" and has_limits:
            each["spec"]["activeDeadlineSeconds"] = dice.randint(3600, 360_000)
        if each["kind"] == "PodGroup":
            each["metadata"]["annotations"] = {"volcano.sh/sla-waiting-time": "1s"}
    doomed = {each["spec"]["nodeName"]: each["metadata"]["name"] for each in load.fixtures if each["kind"] == "Pod"}
    objects = load.nodes + sorted(load.fixtures, key=lambda each: bool(each["kind"] == "Pod")) + load.pods
    with (tempfile.TemporaryDirectory(dir="/dev/shm") as folder,
          LocalClusters(Path(folder), troupe, load, objects).fresh() as cluster,
          start_troupe(troupe, "run", "--config", unlimited(Path(folder), cluster.kubeconfig)) as process):
        progress(f"ending pods beside {gangs} stuck gangs")
        for _ in range(3):
            wait_for_quiet(process)
        before = process.cpu_seconds()
        for name in doomed.values():
            cluster.api.call("DELETE", f"{PODS}/{name}")
            time.sleep(0.1)
        wait_for_quiet(process)
        return 1000 * (process.cpu_seconds() - before) / len(doomed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("troupe", help="the binary")
    parser.add_argument("--nodes", type=int, default=50, help="of the smaller offline size")
    parser.add_argument("--runs", type=int, default=5, help="the median of this many offline runs is reported")
    parser.add_argument("--only", choices=("offline", "live"))
    options = parser.parse_args()
    lines = []
    if options.only != "live":
        with tempfile.TemporaryDirectory() as folder:
            lines.append(measure_offline(options.troupe, Path(folder), options.nodes, options.runs))
    if options.only != "offline":
        alone, beside = (milliseconds_for_an_end(options.troupe, gangs) for gangs in (0, STUCK_GANGS))
        timed = milliseconds_for_an_end(options.troupe, STUCK_GANGS, has_limits=True)
        lines.append(f"A pod's end takes {alone:.1f} ms of CPU, {beside:.1f} ms beside {STUCK_GANGS} stuck gangs, "
                     f"and {timed:.1f} ms if all pods have time limits")
    progress("")
    print("\n".join(lines))


if __name__ == "__main__":
    main()
