#!/usr/bin/env python3
"""Times `troupe simulate` on gangs that require a rack, against the same gangs without."""

from __future__ import annotations

import argparse
import json
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import loads
import offline
from api_client import Json
from loads import GROUP, NAME, VOLCANO, Load, manifest
from processes import progress
from report import aligned

IN_A_RACK = {"mode": "hard", "highestTierAllowed": 1}
RACKS_IN_A_BLOCK = 10


class Racks(Load):
    """Nodes of 8 GPUs under HyperNodes of two tiers. Without `asks`, gangs ask for nothing."""

    def __init__(self, nodes: int, rack_size: int, asks: bool) -> None:
        super().__init__([loads.node(index, 128_000, 1_048_576, 8) for index in range(nodes)], [], must_place=0)
        self.asks, self.rack_size = asks, rack_size
        self.together: dict[str, list[str]] = defaultdict(list)
        racks = -(-nodes // rack_size)
        for index, node in enumerate(self.nodes):
            node["metadata"]["labels"]["rack"] = str(index // rack_size)
        self._add_tier(1, racks, lambda rack: [
            {"type": "Node", "selector": {"labelMatch": {"matchLabels": {"rack": str(rack)}}}}])
        self._add_tier(2, -(-racks // RACKS_IN_A_BLOCK), lambda block: [
            {"type": "HyperNode", "selector": {"exactMatch": {"name": f"tier-1-{block * RACKS_IN_A_BLOCK + each}"}}}
            for each in range(RACKS_IN_A_BLOCK)])

    def _add_tier(self, tier: int, count: int, members: Callable[[int], list[Json]]) -> None:
        self.fixtures += [manifest("topology.volcano.sh/v1alpha1", "HyperNode", f"tier-{tier}-{index}",
                                   spec={"tier": tier, "members": members(index)}) for index in range(count)]

    def add_gang(self, size: int, gpus: int, part: int | None = None) -> None:
        """It requires a rack or, if it has parts of that size, each of those does."""
        name = f"gang-{len(self.pods)}"
        spec: Json = {"minMember": size}
        request = {"networkTopology": IN_A_RACK} if self.asks else {}
        spec |= {"subGroupPolicy": [{"name": "part", "subGroupSize": part, "matchLabelKeys": ["part"]} | request]
                 } if part else request
        self.fixtures.append(manifest(VOLCANO, "PodGroup", name, spec=spec))
        for rank in range(size):
            member = loads.pod(len(self.pods), 4000, 16_384, gpus)
            member["metadata"]["annotations"] = {GROUP: name}
            member["metadata"]["labels"]["part"] = number = str(rank // (part or size))
            self.together[f"{name}/{number}"].append(member["metadata"]["name"])
            self.pods.append(member)
        self.must_place = len(self.pods)

    def check(self, places: dict[str, str]) -> None:
        for name, members in self.together.items():
            if self.asks and len({int(places[pod].split("-")[-1]) // self.rack_size for pod in members}) > 1:
                raise SystemExit(f"{name} is not in one rack")


def small_gangs(scale: int, asks: bool) -> Racks:
    load = Racks(500 * scale, 100, asks)
    for _ in range(225 * scale):
        load.add_gang(4, 4)
    return load


def parts(scale: int, asks: bool) -> Racks:
    load = Racks(100 * scale, 20, asks)
    load.add_gang(100 * scale, 4, part=10)
    return load


def victims(scale: int, asks: bool) -> Racks:
    load = Racks(200 * scale, 100, asks)
    load.fixtures.append(manifest("scheduling.k8s.io/v1", "PriorityClass", NAME, value=-1))
    load.fixtures += [loads.pod(10 ** 6 + index, 4000, 16_384, 8, nodeName=node["metadata"]["name"],
                                priorityClassName=NAME) for index, node in enumerate(load.nodes)]
    load.add_gang(70 * scale, 8, part=10)
    return load


LOADS: dict[str, Callable[[int, bool], Racks]] = {
    "2,250 gangs of 4 on 5,000 nodes": small_gangs, "100 parts of 10 on 1,000 nodes": parts,
    "700 victims on 2,000 nodes": victims}
# The scale, and whether gangs ask.
VARIANTS = ((10, False), (10, True), (100, True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("troupe", help="the binary")
    parser.add_argument("--runs", type=int, default=5, help="the median of this many is reported")
    options = parser.parse_args()
    rows = [["load", "CPU s", "without racks", "against that", "ten times the size"]]
    with tempfile.TemporaryDirectory() as folder:
        for title, make in LOADS.items():
            progress(title)
            files = []
            for scale, asks in VARIANTS:
                load = make(scale, asks)
                files.append(offline.write(load, Path(folder, f"{scale}-{json.dumps(asks)}.json")))
                offline.simulate(options.troupe, files[-1])
                load.check(offline.checked_places(load, files[-1]))
            turns = [[offline.simulate(options.troupe, file) for file in files] for _ in range(options.runs)]
            plain, own, larger = (offline.median(list(costs)).cpu_seconds for costs in zip(*turns))
            rows.append([title, f"{own:.2f}", f"{plain:.2f}", f"{own / plain:.1f} x", f"{larger / own:.1f} x"])
    progress("")
    print(aligned(rows))


if __name__ == "__main__":
    main()
