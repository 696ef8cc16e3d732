"""Judges a run by the load's own objects, with none of troupe's code."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from api_client import Json
from loads import QUOTA, ZONE, ZONES, Load

# A pod's name, and the node that it came to, or None when it went.
Move = tuple[str, str | None]


def amounts(resources: dict[str, str]) -> Counter[str]:
    """The loads use one unit for each resource."""
    return Counter({name: int(text.rstrip("Mmi")) for name, text in resources.items()})


def requests(pod: Json) -> Counter[str]:
    return amounts(pod["spec"]["containers"][0]["resources"]["requests"] | {"pods": "1"})


def by_name(objects: Iterable[Json], kind: str) -> dict[str, Json]:
    return {each["metadata"]["name"]: each for each in objects if each["kind"] == kind}


def faults_on_the_way(load: Load, moves: list[Move]) -> Iterator[str]:
    """What must hold after every single bind."""
    nodes, pods = by_name(load.nodes, "Node"), by_name(load.fixtures + load.pods, "Pod")
    quotas = by_name(load.fixtures, "ElasticQuota")
    room = {name: amounts(node["status"]["allocatable"]) for name, node in nodes.items()}
    quota_room = {name: amounts(quota["spec"]["max"])["cpu"] for name, quota in quotas.items()}
    apps: Counter[tuple[str, str]] = Counter()
    homes: dict[str, str] = {}
    for name, node in [*((name, pod["spec"]["nodeName"]) for name, pod in by_name(load.fixtures, "Pod").items()),
                       *moves]:
        pod, sign = pods[name], 1 if node else -1
        home, labels = homes.setdefault(name, node) if node else homes.pop(name), pod["metadata"]["labels"]
        apps[home, labels["app"]] += sign
        for resource, amount in requests(pod).items():
            room[home][resource] -= sign * amount
            if room[home][resource] < 0:
                yield f"{name} takes {home} over its {resource}"
        if quota := labels.get(f"{QUOTA}name"):
            quota_room[quota] -= sign * requests(pod)["cpu"]
            if quota_room[quota] < 0:
                yield f"{name} takes {quota} over its max"
        if not pod["spec"]["nodeSelector"].items() <= nodes[home]["metadata"]["labels"].items():
            yield f"{name} does not select {home}"
        if apps[home, labels["app"]] > 1 and "podAntiAffinity" in pod["spec"].get("affinity", {}):
            yield f"{name} shares {home} with a pod of its app"


def faults_at_the_end(load: Load, places: dict[str, str]) -> Iterator[str]:
    """Binds land in any order, so a spread is judged once all are in. Every gang fits, so the count covers those."""
    if load.must_place not in (None, len(places)):
        yield f"{len(places)} pods were placed, not {load.must_place}"
    nodes = by_name(load.nodes, "Node")
    zones: dict[str, Counter[str]] = defaultdict(Counter)
    for name, pod in by_name(load.pods, "Pod").items():
        if name in places and "topologySpreadConstraints" in pod["spec"]:
            zones[pod["metadata"]["labels"]["app"]][nodes[places[name]]["metadata"]["labels"][ZONE]] += 1
    for app, counts in zones.items():
        if max(counts.values()) - (min(counts.values()) if len(counts) == ZONES else 0) > 1:
            yield f"{app} is not spread evenly over the zones"


def faults(load: Load, moves: list[Move]) -> list[str]:
    return [*faults_on_the_way(load, moves), *faults_at_the_end(load, {name: node for name, node in moves if node})]
