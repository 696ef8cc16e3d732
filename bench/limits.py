#!/usr/bin/env python3
"""Measures `troupe run` on a very large cluster, beside pods that never fit, over a long churn, and under pages."""

from __future__ import annotations

import argparse
import itertools
import json
import statistics
import tempfile
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loads
from api_client import Json
from control_plane import wait_until
from processes import Process, progress, start_troupe, unlimited
from stub_server import StubServer, stored

NODES = 5000


def start(binary: str, server: StubServer) -> Process:
    return start_troupe(binary, "run", "--config", unlimited(server.kubeconfig.parent, server.kubeconfig))


def wait_for_rest(server: StubServer, troupe: Process) -> None:
    wait_until("troupe is ready", lambda: troupe.get("/readyz"), 600)
    time.sleep(2)
    wait_until("its writes cease", lambda: time.monotonic() - server.last_write_at > 2, 600)


def running_pod(app: str, replica: str, node: str) -> Json:
    """Of a Deployment, as the API server lists it: about 7 KB, most of it of no use to a scheduler."""
    name, at = f"service-{app}-7d9c6b5f48", "2025-01-01T00:00:00Z"
    image = f"registry.example.com/team/service-{app}:1.4.2"
    variables = [{"name": f"SETTING_{index}", "value": f"value-{index}-of-service-{app}"} for index in range(25)]
    containers = [{"name": each, "image": image, "env": variables, "ports": [{"containerPort": 8080}],
                   "resources": {"requests": {"cpu": "100m", "memory": "256Mi"}, "limits": {"memory": "512Mi"}}}
                  for each in ("main", "proxy")]
    fields: Json = {f'k:{{"name":"{each["name"]}"}}': {"f:name": {}, "f:value": {}} for each in variables}
    return {"metadata": {
        "name": f"{name}-{replica}", "namespace": "production-services", "resourceVersion": "123456789",
        "uid": f"0b1c2d3e-4f50-6172-8394-a5b6c7{replica}", "creationTimestamp": at,
        "labels": {"app.kubernetes.io/name": f"service-{app}", "pod-template-hash": "7d9c6b5f48", "tier": "backend"},
        "annotations": {"prometheus.io/scrape": "true", "cni.example.com/sandbox": replica * 10},
        "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": name, "controller": True}],
        "managedFields": [{"manager": "kube-controller-manager", "time": at, "fieldsV1": fields}]},
        "spec": {"nodeName": node, "schedulerName": loads.NAME, "containers": containers,
                 "volumes": [{"name": f"kube-api-access-{replica}", "projected": {"sources": []}}],
                 "tolerations": [{"key": f"node.kubernetes.io/{key}", "operator": "Exists", "effect": "NoExecute",
                                  "tolerationSeconds": 300} for key in ("not-ready", "unreachable")]},
        "status": {"phase": "Running", "startTime": at,
                   "conditions": [{"type": kind, "status": "True", "lastTransitionTime": at}
                                  for kind in ("Initialized", "Ready", "ContainersReady", "PodScheduled")],
                   "containerStatuses": [{"name": each["name"], "image": image, "ready": True,
                                          "containerID": "containerd://" + replica * 10, "resources": each["resources"],
                                          "state": {"running": {"startedAt": at}}} for each in containers]}}


def large(binary: str, folder: Path) -> None:
    """5,000 nodes with 150,000 running pods, of 5,000 Deployments."""
    def listed(index: int) -> str:
        return (template.replace("<app>", str(index // 30)).replace("<replica>", f"{index:06}")
                .replace("<node>", f"{loads.NAME}-{index % NODES}"))

    template = json.dumps(running_pod("<app>", "<replica>", "<node>"))
    with StubServer(folder, loads.nodes_of_three_sizes(NODES), (150_000, listed)) as server:
        with start(binary, server) as troupe:
            wait_for_rest(server, troupe)
            server.add(map(loads.solitary_pod, range(100)))
            wait_until("it schedules", lambda: server.binds == 100)
            held = troupe.metric("scheduler_cache_size", 'type="pods"')
            print(f"large: {held:,.0f} pods of {len(listed(0)):,} bytes: {troupe.mebibytes():.0f} MiB at the peak, "
                  f"{troupe.mebibytes('VmRSS'):.0f} MiB after, {troupe.cpu_seconds():.1f} s of CPU")


def hopeless(binary: str, folder: Path) -> None:
    """Waves of 5,000 pods, in turns on a troupe that has 50,000 that can never fit and on one that has none."""
    def seconds_of_wave(server: StubServer, troupe: Process) -> float:
        goal = server.binds + 5000
        began = server.add(map(loads.pod, range(server.binds, goal)))
        wait_until("the wave is bound", lambda: server.binds == goal, 600)
        wait_for_rest(server, troupe)
        return server.last_bind_at - began

    nodes = loads.nodes_of_three_sizes(NODES)
    (folder / "other").mkdir()
    with StubServer(folder, nodes) as clear, StubServer(folder / "other", nodes) as clogged:
        clogged.add(loads.pod(10**6 + index, 100_000 + index % 1000) for index in range(50_000))
        with start(binary, clear) as alone, start(binary, clogged) as burdened:
            wait_until("all have been told why they wait", lambda: clogged.patches >= 50_000, 600)
            wait_for_rest(clogged, burdened)
            ratios = [seconds_of_wave(clogged, burdened) / seconds_of_wave(clear, alone) for _ in range(5)]
            before = burdened.cpu_seconds()
            time.sleep(30)
            print(f"hopeless: others take {statistics.median(ratios):.2f} x the time; "
                  f"{(burdened.cpu_seconds() - before) / 30:.2%} CPU at rest")


def churn(binary: str, folder: Path) -> None:
    """A million pods, with ever new labels and selectors. 5,000 run at a time, and 2,000 wait."""
    def create() -> None:
        index = next(numbers)
        pod = (loads.pod, loads.spread_pod, loads.solitary_pod)[index // loads.APP_SIZE % 3](index)
        pod["metadata"]["labels"][f"key-{index}"] = f"value-{index}"
        server.put(pod["metadata"]["name"], stored(pod))

    def replace(name: str) -> None:
        running.append(name)
        if len(running) > 5000:
            server.remove(running.popleft())
        create()

    numbers, sizes = itertools.count(2000), []
    running: deque[str] = deque()
    with StubServer(folder, loads.nodes_of_three_sizes(1000)) as server:
        server.on_bind = replace
        server.add(map(loads.pod, range(2000)))
        with start(binary, server) as troupe:
            for goal in range(100_000, 1_000_001, 100_000):
                wait_until(f"{goal} pods are bound", lambda: server.binds >= goal, 600)
                sizes.append(f"{troupe.mebibytes('VmRSS'):.0f}")
                progress(f"churn: {goal:,} pods, {sizes[-1]} MiB")
    progress("")
    print(f"churn: MiB after each 100,000 pods: {' '.join(sizes)}")


def binds_under_pages(binary: str, folder: Path, paths: list[str], replies: list[tuple[int, float]]) -> float:
    """The binds a second while pods come and go beside 50,000 jobs that wait. Notes each reply's size and time."""
    def follow(path: str) -> None:
        """As the page does, which asks again when the reply says to."""
        while (began := time.monotonic()) < until:
            reply = troupe.get(f"/api/v1/{path}")
            if not reply:
                raise SystemExit(f"{path} got no answer in {time.monotonic() - began:.1f} s")
            replies.append((len(reply), time.monotonic() - began))
            time.sleep(max(0, min(json.loads(reply)["refreshAfter"], until - time.monotonic())))

    def replace(name: str) -> None:
        server.remove(name)
        pod = loads.pod(next(numbers))
        server.put(pod["metadata"]["name"], stored(pod))

    seconds, numbers = 30, itertools.count(2000)
    with StubServer(folder, loads.nodes_of_three_sizes(NODES)) as server:
        server.add(loads.pod(10**6 + index, 100_000 + index % 1000) for index in range(50_000))
        with start(binary, server) as troupe, ThreadPoolExecutor(10) as pool:
            wait_until("all have been told why they wait", lambda: server.patches >= 50_000, 600)
            server.on_bind = replace
            server.add(map(loads.pod, range(2000)))
            time.sleep(3)
            before, until = server.binds, time.monotonic() + seconds
            followers = pool.map(follow, paths)
            time.sleep(seconds)
            binds = server.binds - before
            list(followers)
    return binds / seconds


def pages(binary: str, folder: Path) -> None:
    """Each run has a new troupe, since the copy of the ledger that serves pages outlives them by a minute."""
    job = f"{loads.NAME}/pod/pod-{10**6}"
    views = ["jobs", "jobs?sort=-gpus", "jobs?q=pod-1004&sort=name", "jobs?offset=49500&limit=500", f"explain/{job}",
             f"explain/{job[:-1]}1", "nodes?limit=500", f"pods?node={loads.NAME}-1", "queues", "evictions"]
    replies: list[tuple[int, float]] = []
    turns = [(binds_under_pages(binary, folder, views, replies), binds_under_pages(binary, folder, [], replies))
             for _ in range(3)]
    ratios = sorted(watched / alone for watched, alone in turns)
    print(f"pages: {statistics.median(ratios):.2f} x the binds ({ratios[0]:.2f} to {ratios[-1]:.2f}) of "
          f"{statistics.median(alone for _, alone in turns):,.0f} a second; the largest of {len(replies)} "
          f"replies has {max(replies)[0]:,} bytes, and the slowest takes {max(each for _, each in replies):.2f} s")


CASES: dict[str, Callable[[str, Path], None]] = {"large": large, "hopeless": hopeless, "churn": churn, "pages": pages}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("troupe", help="the binary")
    parser.add_argument("--case", action="append", choices=CASES, help="repeatable; default: all")
    options = parser.parse_args()
    for name in options.case or CASES:
        with tempfile.TemporaryDirectory() as folder:
            CASES[name](options.troupe, Path(folder))


if __name__ == "__main__":
    main()
