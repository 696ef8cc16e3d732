"""The clusters and pods that the benchmarks schedule."""

from __future__ import annotations

import csv
import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from api_client import Json

# The namespace, the scheduler name, and the start of every cluster-wide name.
NAME = "troupe-bench"
# On all objects. Pods select it and nodes are tainted with it, so neither mixes with those of a real cluster.
OWNED = {NAME: "owned"}
HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
GPU = "nvidia.com/gpu"
VOLCANO = "scheduling.volcano.sh/v1beta1"
GROUP = "scheduling.k8s.io/group-name"
QUOTA = "quota.scheduling.koordinator.sh/"
APP_SIZE, GANG_SIZE, ZONES = 50, 10, 5


@dataclass
class Load:
    nodes: list[Json]
    pods: list[Json]
    # What must be there before the pods, in order.
    fixtures: list[Json] = field(default_factory=list)
    # Sets of `troupe crds`. Only troupe knows them.
    crds: tuple[str, ...] = ()
    # How many pods must get a node. None if that depends on the choices made.
    must_place: int | None = None


def manifest(version: str, kind: str, name: str, labels: dict[str, str] | None = None, **fields: object) -> Json:
    metadata = {"name": name, "labels": OWNED | (labels or {})}
    if kind not in ("Node", "Namespace", "PriorityClass", "Queue", "HyperNode"):
        metadata["namespace"] = NAME
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **fields}


def node(index: int, millicores: int, mebibytes: int, gpus: int = 0) -> Json:
    name = f"{NAME}-{index}"
    room = {"cpu": f"{millicores}m", "memory": f"{mebibytes}Mi", "pods": "110"} | ({GPU: str(gpus)} if gpus else {})
    return manifest("v1", "Node", name, {HOST: name, ZONE: f"zone-{index % ZONES}", "pool": str(index % 4)},
                    spec={"taints": [{"key": NAME, "effect": "NoSchedule"}]},
                    status={"capacity": room, "allocatable": room})


def nodes_of_three_sizes(count: int) -> list[Json]:
    return [node(index, 16_000 << index % 3, 65_536 << index % 3) for index in range(count)]


def pod(index: int, millicores: int = 500, mebibytes: int = 1024, gpus: int = 0, **spec: object) -> Json:
    limits = {GPU: str(gpus)} if gpus else {}
    resources = {"requests": {"cpu": f"{millicores}m", "memory": f"{mebibytes}Mi"} | limits, "limits": limits}
    return manifest("v1", "Pod", f"pod-{index}", {"app": f"app-{index // APP_SIZE}"}, spec={
        "schedulerName": NAME, "nodeSelector": OWNED, "tolerations": [{"operator": "Exists"}],
        "terminationGracePeriodSeconds": 0, "containers": [{"name": "main", "image": "app:1", "resources": resources}],
        **spec})


def own_app(index: int, topology: str) -> Json:
    return {"topologyKey": topology, "labelSelector": {"matchLabels": {"app": f"app-{index // APP_SIZE}"}}}


def unlike_pod(index: int, **spec: object) -> Json:
    dice = random.Random(index)
    pool = {"pool": str(index % 4)} if dice.random() < 0.3 else {}
    return pod(index, dice.randint(50, 2000), dice.randint(64, 4096), 0, nodeSelector=OWNED | pool, **spec)


def spread_pod(index: int) -> Json:
    rule = own_app(index, ZONE) | {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    return pod(index, topologySpreadConstraints=[rule])


def solitary_pod(index: int) -> Json:
    return pod(index, affinity={"podAntiAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": [own_app(index, HOST)]}})


def each_pod(make: Callable[[int], Json]) -> Callable[[int, int], Load]:
    return lambda nodes, pods: Load(nodes_of_three_sizes(nodes), list(map(make, range(pods))), must_place=pods)


def gangs(nodes: int, pods: int, size: int = GANG_SIZE, queues: int = 10) -> Load:
    load = each_pod(pod)(nodes, pods - pods % size)
    load.crds = ("volcano",)
    load.fixtures = [manifest(VOLCANO, "Queue", f"{NAME}-{index}", spec={"weight": 1}) for index in range(queues)]
    load.fixtures += [manifest(VOLCANO, "PodGroup", f"gang-{index}",
                               spec={"minMember": size, "queue": f"{NAME}-{index % queues}"})
                      for index in range(pods // size)]
    for index, member in enumerate(load.pods):
        member["metadata"]["annotations"] = {GROUP: f"gang-{index // size}"}
    return load


def quotas(nodes: int, pods: int, levels: tuple[int, ...] = (2, 10), admitted: float = 0.9) -> Load:
    """A tree with that many quotas a level. The pods are in the leaves, whose max admits that part of them."""
    load = each_pod(pod)(nodes, pods)
    load.crds = ("koordinator",)
    room = math.ceil(pods / levels[-1] * admitted)
    parents = ["koordinator-root-quota"]
    for depth, count in enumerate(levels, 1):
        names = [f"quota-{depth}-{index}" for index in range(count)]
        least, most = 10 ** (len(levels) - depth), room if depth == len(levels) else pods
        load.fixtures += [manifest(
            "scheduling.sigs.k8s.io/v1alpha1", "ElasticQuota", name,
            {f"{QUOTA}parent": parents[index % len(parents)], f"{QUOTA}is-parent": str(depth < len(levels)).lower()},
            spec={"min": {"cpu": f"{500 * least}m"}, "max": {"cpu": f"{500 * most}m"}})
            for index, name in enumerate(names)]
        parents = names
    for index, member in enumerate(load.pods):
        member["metadata"]["labels"][f"{QUOTA}name"] = parents[index % len(parents)]
    load.must_place = sum(min(room, len(range(leaf, pods, len(parents)))) for leaf in range(len(parents)))
    return load


def preemption(nodes: int, pods: int) -> Load:
    """Every node is full, and each pod must evict one other. Only priorities below zero are at risk."""
    slots = math.ceil(pods / nodes)
    victims = [pod(pods + index, 4000, nodeName=f"{NAME}-{index % nodes}", priorityClassName=NAME)
               for index in range(nodes * slots)]
    return Load([node(index, 4000 * slots, 262_144) for index in range(nodes)],
                [pod(index, 4000) for index in range(pods)],
                [manifest("scheduling.k8s.io/v1", "PriorityClass", NAME, value=-1), *victims], must_place=pods)


def mostly_running(nodes: int, running: int, waiting: int, is_full: bool) -> Load:
    """The waiting pods all fit, or none does. The nodes must share the running ones evenly."""
    slots = running // nodes + (0 if is_full else math.ceil(waiting / nodes))
    return Load([node(index, 500 * slots, 262_144) for index in range(nodes)], [pod(index) for index in range(waiting)],
                [pod(waiting + index, nodeName=f"{NAME}-{index % nodes}") for index in range(running)],
                must_place=0 if is_full else waiting)


def in_default_queue(make: Callable[[], Load]) -> Load:
    load = make()
    load.crds = ("volcano",)
    load.fixtures.insert(0, manifest(VOLCANO, "Queue", "default", spec={"weight": 1}))
    return load


def trace_rows(folder: Path, pattern: str, *columns: str) -> list[list[int]]:
    if len(found := list(folder.glob(pattern))) != 1:
        raise SystemExit(f"{folder} must hold one file named {pattern}, and holds {len(found)}")
    with found[0].open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file)
        try:
            return [[int(row[column] or 0) for column in columns] for row in reader]
        except (KeyError, ValueError) as error:
            raise SystemExit(f"{found[0]}:{reader.line_num}: {', '.join(columns)} must be whole numbers "
                             f"({error})") from error


def trace(folder: Path) -> Load:
    """A node list and a pod list in the format of Alibaba's openb trace. A part of a GPU counts as a whole one."""
    machines = trace_rows(folder, "*node_list*.csv", "cpu_milli", "memory_mib", "gpu")
    jobs = trace_rows(folder, "*pod_list*.csv", "cpu_milli", "memory_mib", "num_gpu")
    return Load([node(index, *row) for index, row in enumerate(machines)],
                [pod(index, *row) for index, row in enumerate(jobs)])


# Each takes the numbers of nodes and pods.
LOADS: dict[str, Callable[[int, int], Load]] = {
    "plain": each_pod(pod), "unlike": each_pod(unlike_pod), "spread": each_pod(spread_pod),
    "anti-affinity": each_pod(solitary_pod), "gang": gangs, "quota": quotas, "preemption": preemption}
