#!/usr/bin/env python3
"""Runs troupe, kube-scheduler and a blind binder on the same loads, on a real API server, and checks each placement."""

from __future__ import annotations

import argparse
import math
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import checks
import loads
import report
from clusters import Cluster, GivenCluster, LocalClusters
from control_plane import MissingProgram, wait_until
from processes import Process, progress, start_kube_scheduler, start_troupe, unlimited
from report import Result
from runs import Run

BLIND = "blind"
SCHEDULERS = ("troupe", "kube-scheduler", BLIND)


def wait_for_quiet(process: Process) -> None:
    """Its start, or events that it writes late, are over."""
    def is_quiet() -> bool:
        before = process.cpu_seconds()
        time.sleep(1)
        process.check()
        return process.cpu_seconds() - before < 0.03

    wait_until("the scheduler is quiet", is_quiet, 600)


def measure(scheduler: str, name: str, load: loads.Load, cluster: Cluster, options: argparse.Namespace) -> Result:
    with ExitStack() as stack:
        config = unlimited(Path(stack.enter_context(tempfile.TemporaryDirectory())), cluster.kubeconfig)
        run = Run(cluster.api, load, f"{name}, {scheduler}")
        process = None if scheduler == BLIND else stack.enter_context(
            start_troupe(options.troupe, "run", "--config", config, *cluster.flags) if scheduler == "troupe"
            else start_kube_scheduler(config))
        if options.rate:
            if process:
                wait_for_quiet(process)
            run.submit(options.rate, binds_blindly=not process)
        elif not process:
            run.bind_backlog_blindly()
        run.finish()
        if process:
            wait_for_quiet(process)
        times, waits = sorted(run.bound.values()), sorted(run.waits())
        if len(times) < 2:
            raise SystemExit(f"{scheduler} bound {len(times)} pods:\n{process.log()[-2000:] if process else ''}")
        result = Result(name, scheduler, len(times), (len(times) - 1) / (times[-1] - times[0]),
                        1000 * statistics.median(waits), 1000 * waits[math.ceil(0.99 * len(waits)) - 1])
        if process:
            result.cpu_ms_per_pod, result.peak_mib = 1000 * process.cpu_seconds() / len(times), process.mebibytes()
            result.faults = checks.faults(load, run.moves())
    return result


def compare(name: str, load: loads.Load, options: argparse.Namespace) -> Iterator[Result]:
    objects = load.nodes + load.fixtures + ([] if options.rate else load.pods)
    schedulers = [each for each in options.scheduler or SCHEDULERS if each != "kube-scheduler" or not load.crds]
    # In memory, so that the disk is not what is measured.
    with tempfile.TemporaryDirectory(dir=None if options.kubeconfig else "/dev/shm") as folder:
        fresh = (GivenCluster(Path(folder), options.kubeconfig, objects).fresh if options.kubeconfig
                 else LocalClusters(Path(folder), options.troupe, load, objects).fresh)
        for scheduler in schedulers:
            with fresh() as cluster:
                yield measure(scheduler, name, load, cluster, options)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("troupe", help="the binary")
    parser.add_argument("--load", action="append", choices=loads.LOADS, help="repeatable; default: plain")
    parser.add_argument("--trace", type=Path, help="a folder with an openb node list and pod list, as one more load")
    parser.add_argument("--scheduler", action="append", choices=SCHEDULERS, help="repeatable; default: all")
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--pods", type=int, default=10_000)
    parser.add_argument("--rate", type=float, default=0,
                        help="create this many pods a second, and delete as many; default: all wait at the start")
    parser.add_argument("--kubeconfig", type=Path, help="use this cluster, in place of a local control plane")
    parser.add_argument("--out", type=Path, default=Path("build/bench-results"), help="the folder for JSON and SVG")
    options = parser.parse_args()
    options.load = options.load or ([] if options.trace else ["plain"])
    if options.nodes < loads.APP_SIZE or not loads.APP_SIZE <= options.pods <= 16 * options.nodes or options.rate < 0:
        parser.error(f"it takes at least {loads.APP_SIZE} nodes and pods, at most 16 pods a node, and no rate below 0")
    if options.kubeconfig and {"gang", "quota"} & {*options.load}:
        parser.error("gang and quota need a local control plane: troupe would write to all of a cluster's queues")
    return options


def main() -> int:
    options = parse()
    chosen = {name: loads.LOADS[name](options.nodes, options.pods) for name in options.load}
    if options.trace:
        chosen["trace"] = loads.trace(options.trace)
    if options.rate and "quota" in chosen:
        # Deletions make room, so no count is certain.
        chosen["quota"].must_place = None
    results: list[Result] = []
    try:
        for name, load in chosen.items():
            for result in compare(name, load, options):
                results.append(result)
    except (MissingProgram, TimeoutError) as error:
        raise SystemExit(error) from error
    finally:
        # A run that fails or is interrupted does not cost the ones before it.
        progress("")
        if results:
            print(report.table(results))
            report.save(results, options.out)
            print(f"Wrote results.json and results.svg in {options.out}", file=sys.stderr)
    return int(any(result.faults for result in results))


if __name__ == "__main__":
    sys.exit(main())
