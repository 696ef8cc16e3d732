#!/usr/bin/env python3
"""Measures a leader with 0, 1 and 3 workers, and what it spends on a pod that a worker places."""

from __future__ import annotations

import argparse
import statistics
import struct
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import loads
from api_client import Json
from control_plane import unused_ports, wait_until
from processes import progress, start_troupe, unlimited
from relay import Relay
from report import aligned
from stub_server import StubServer

# CAF's header: the length of the payload, among 32 bytes.
HEADER = struct.Struct(">4xI24x")


def picky_pod(index: int) -> Json:
    """No two share a scan, and two more plugins score every node."""
    return loads.unlike_pod(
        index, topologySpreadConstraints=[loads.own_app(index, loads.HOST)
                                          | {"maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}],
        affinity={"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [
            {"weight": 10, "podAffinityTerm": loads.own_app(index, loads.ZONE)}]}})


# The nodes, the pods, and what makes each pod.
CASES: dict[str, tuple[int, int, Callable[[int], Json]]] = {
    "plain": (5000, 20_000, loads.pod), "hard": (50_000, 4000, picky_pod)}


def count_messages(stream: bytearray, position: int) -> int:
    count = 0
    while position + HEADER.size <= len(stream):
        position += HEADER.size + HEADER.unpack_from(stream, position)[0]
        count += 1
    return count


def measure(binary: str, case: str, workers: int, remote_only: bool) -> list[float]:
    """Pods a second, and for each pod: conflicts, the CPU of the leader and of all workers, messages and bytes."""
    def totals() -> list[float]:
        # The leader's stream opens with one byte of greeting.
        return [leader.metric("troupe_proposal_conflicts_total"), 1000 * leader.cpu_seconds(),
                1000 * sum(each.cpu_seconds() for each in crew),
                sum(count_messages(each.sent, 0) + count_messages(each.received, 1) for each in relays),
                sum(len(each.sent) + len(each.received) for each in relays)]

    nodes, pods, make = CASES[case]
    with ExitStack() as stack:
        folder, port = Path(stack.enter_context(tempfile.TemporaryDirectory())), unused_ports(1)[0]
        server = stack.enter_context(StubServer(folder, loads.nodes_of_three_sizes(nodes)))
        leader = stack.enter_context(start_troupe(
            binary, "run", "--config", unlimited(folder, server.kubeconfig), f"--cluster-listen=127.0.0.1:{port}",
            *(["--remote-only"] if remote_only else [])))
        wait_until("the leader is ready", lambda: leader.get("/readyz"))
        relays = [Relay(port) for _ in range(workers)]
        for relay in relays:
            stack.callback(relay.close)
        crew = [stack.enter_context(start_troupe(binary, "worker", "--join", relay.address, "--heartbeat=off",
                                                 f"--instance-name=worker-{index}"))
                for index, relay in enumerate(relays)]
        wait_until("the workers have joined", lambda: all("scheduling for" in each.log() for each in crew))
        time.sleep(1 + nodes * workers / 50_000)
        before, began = totals(), server.add(map(make, range(pods)))
        wait_until("all are bound", lambda: server.binds == pods and time.monotonic() - server.last_write_at > 0.5, 600)
        figures = [pods / (server.last_bind_at - began),
                   *((new - old) / pods for old, new in zip(before, totals()))]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("troupe", help="the binary")
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is reported")
    options = parser.parse_args()
    crews = {"0": (0, False), "1": (1, False), "3": (3, False), "1, remote only": (1, True)}
    rows = [["load", "workers", "pods/s", "conflicts a pod", "leader ms", "worker ms", "messages", "bytes"]]
    for case in CASES:
        turns = []
        for turn in range(options.runs):
            progress(f"{case}: run {turn + 1} of {options.runs}")
            turns.append({name: measure(options.troupe, case, *crew) for name, crew in crews.items()})
        for name in crews:
            medians = map(statistics.median, zip(*(turn[name] for turn in turns)))
            rows.append([case, name, *(f"{value:,.{digits}f}" for value, digits in zip(medians, (0, 3, 2, 2, 3, 0)))])
    progress("")
    print(aligned(rows))


if __name__ == "__main__":
    main()
