#!/usr/bin/env python3
"""Times from a leader's or a worker's failure to the bind of a pod that is created just after it."""

from __future__ import annotations

import argparse
import signal
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import loads
from clusters import PODS, Cluster, LocalClusters
from control_plane import unused_ports, wait_until
from processes import Process, progress, start_troupe, unlimited


def time_recovery(cluster: Cluster, victim: Process, number: int, name: str) -> None:
    pod = loads.pod(0)
    pod["metadata"]["name"] = name
    began = time.monotonic()
    victim.handle.send_signal(number)
    cluster.api.call("POST", PODS, pod)
    wait_until(f"{name} is bound", lambda: "nodeName" in cluster.api.call("GET", f"{PODS}/{name}")["spec"])
    print(f"{name}: {time.monotonic() - began:.1f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("troupe", help="the binary")
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--pods", type=int, default=10_000, help="that run meanwhile")
    options = parser.parse_args()
    load = loads.LOADS["plain"](options.nodes, options.pods)
    for index, pod in enumerate(load.pods):
        pod["spec"]["nodeName"] = f"{loads.NAME}-{index % options.nodes}"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        cluster = stack.enter_context(LocalClusters(folder, options.troupe, load, load.nodes + load.pods).fresh())
        config = unlimited(folder, cluster.kubeconfig, leaderElection={"resourceName": loads.NAME})
        address = f"127.0.0.1:{unused_ports(1)[0]}"

        def start(*arguments: str, logs: str) -> Process:
            process = stack.enter_context(start_troupe(options.troupe, *arguments))
            wait_until(f"troupe logs {logs!r}", lambda: logs in process.log())
            # A standby fills its cache meanwhile, and a worker its replica.
            time.sleep(8)
            return process

        progress("")
        leader = start("run", "--config", config, "--remote-only", "--cluster-listen", address, logs="scheduling on")
        for name, number in (("killed", signal.SIGKILL), ("frozen", signal.SIGSTOP)):
            worker = start("worker", "--join", address, "--heartbeat=off", "--instance-name", name,
                           logs="scheduling for")
            time_recovery(cluster, worker, number, f"worker-{name}")
        for name, number in (("stopped", signal.SIGTERM), ("killed", signal.SIGKILL)):
            standby = start("run", "--config", config, logs="standing by")
            time_recovery(cluster, leader, number, f"leader-{name}")
            leader = standby


if __name__ == "__main__":
    main()
