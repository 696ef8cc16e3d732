"""One scheduler on one load, on a real API server."""

from __future__ import annotations

import asyncio
import http.client
import json
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress

from api_client import ApiClient, Json, Line
from checks import Move
from clusters import PODS
from loads import NAME, Load
from processes import progress

# With no bind or eviction for this long a run is over: as a failure, or because what is left does not fit.
STUCK_SECONDS, FULL_SECONDS = 120, 15
# At a steady rate, each bind beyond this many has the oldest pod deleted.
MOST_RUNNING = 500


def binding(load: Load, index: int) -> tuple[str, str, Json]:
    """To the next node in turn, fit or not."""
    name = load.pods[index]["metadata"]["name"]
    return "POST", f"{PODS}/{name}/binding", {"metadata": {"name": name},
                                              "target": {"name": f"{NAME}-{index % len(load.nodes)}"}}


class Run:
    """Follows the pods from the moment it is made."""

    def __init__(self, api: ApiClient, load: Load, title: str) -> None:
        self._api, self._load, self._title = api, load, title
        self._began = time.monotonic()
        self._created: dict[str, float] = {}
        self._last_nodes: dict[str, str] = {}
        # A pod's name and whether it came to a node, in the server's order.
        self._history: list[tuple[str, bool]] = []
        self.bound: dict[str, float] = {}
        version = api.call("GET", f"{PODS}?limit=1")["metadata"]["resourceVersion"]
        threading.Thread(target=self._follow, args=[version], daemon=True).start()

    def bind_backlog_blindly(self) -> None:
        self._api.send_all(binding(self._load, index) for index in range(len(self._load.pods)))

    def submit(self, per_second: float, binds_blindly: bool) -> None:
        async def run() -> None:
            began = time.monotonic()
            await asyncio.gather(*(self._submit_share(indexes, doomed, began, per_second, binds_blindly)
                                   for _ in range(16)))

        indexes, doomed = iter(range(len(self._load.pods))), self._oldest()
        asyncio.run(run())

    def finish(self) -> None:
        wanted = self._load.must_place or len(self._load.pods)
        moves, changed = 0, time.monotonic()
        while len(self.bound) < wanted:
            may_be_full = self.bound and not self._load.must_place
            if time.monotonic() - changed > (FULL_SECONDS if may_be_full else STUCK_SECONDS):
                return
            time.sleep(2)
            # kube-scheduler evicts for a whole backlog before it binds any of it.
            if len(self._history) > moves:
                moves, changed = len(self._history), time.monotonic()
                progress(f"{self._title}: {len(self.bound):,} of {wanted:,} bound, {moves - len(self.bound):,} gone")

    def waits(self) -> list[float]:
        """From each pod's creation to its bind. A backlog counts as created when the run began."""
        return [at - self._created.get(name, self._began) for name, at in self.bound.items()]

    def moves(self) -> list[Move]:
        history = list(self._history)
        nodes = self._last_nodes | {pod["metadata"]["name"]: pod["spec"].get("nodeName")
                                    for pod in self._api.items(PODS)}
        return [(name, nodes[name] if came else None) for name, came in history]

    def _oldest(self) -> Iterator[str | None]:
        """The next pod to delete, or None while few enough run."""
        deleted = position = 0
        while True:
            if len(self.bound) - deleted <= MOST_RUNNING:
                yield None
                continue
            name, came = self._history[position]
            position += 1
            if came:
                deleted += 1
                yield name

    async def _submit_share(self, indexes: Iterator[int], doomed: Iterator[str | None], began: float,
                            per_second: float, binds_blindly: bool) -> None:
        with closing(await self._api.open()) as line:
            for index in indexes:
                await asyncio.sleep(began + index / per_second - time.monotonic())
                pod = self._load.pods[index]
                self._created[pod["metadata"]["name"]] = time.monotonic()
                await line.send("POST", PODS, pod)
                if binds_blindly:
                    await line.send(*binding(self._load, index))
                if name := next(doomed):
                    await self._delete(line, name)
                if index % 1000 == 0:
                    progress(f"{self._title}: {index:,} of {len(self._load.pods):,} created")

    async def _delete(self, line: Line, name: str) -> None:
        self._last_nodes[name] = json.loads(await line.send("DELETE", f"{PODS}/{name}", None))["spec"]["nodeName"]

    def _follow(self, version: str) -> None:
        """The server ends a watch that falls behind. Any other end means that the cluster has stopped."""
        with suppress(OSError, http.client.HTTPException):
            while True:
                for event in self._api.watch(PODS, f"fieldSelector=spec.nodeName!%3D&resourceVersion={version}"):
                    version, name = (event["object"]["metadata"][key] for key in ("resourceVersion", "name"))
                    if event["type"] != "MODIFIED":
                        self._history.append((name, event["type"] == "ADDED"))
                    if event["type"] == "ADDED":
                        self.bound[name] = time.monotonic()
