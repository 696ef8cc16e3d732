"""Answers troupe as an API server would, at a small part of the cost, for loads that a real one cannot carry here.

It serves nodes and pods over plain HTTP on loopback, takes binds and status patches, and drops events.
"""

from __future__ import annotations

import asyncio
import json
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from api_client import Json

PAGE = 500


def stored(each: Json) -> str:
    """As JSON with a UID, and an @ for its version."""
    metadata = each["metadata"] | {"uid": each["metadata"]["name"].rjust(36, "0"), "resourceVersion": "@"}
    return json.dumps(each | {"metadata": metadata})


class StubServer:
    """Use it in a `with` block. `running` is how many more pods are listed, and what makes the JSON of each."""

    def __init__(self, folder: Path, nodes: list[Json], running: tuple[int, Callable[[int], str]] = (0, str)) -> None:
        self._nodes, self._running = [stored(node) for node in nodes], running
        self._pods: dict[str, str] = {}
        self._listed: list[str] = []
        self._version = 1
        self._unsent: list[str] = []
        self._watcher: asyncio.StreamWriter | None = None
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", backlog=512))
        self._thread = threading.Thread(target=self._loop.run_forever)
        # It runs on the server's thread, where it may call `put` and `remove`.
        self.on_bind: Callable[[str], None] = lambda name: None
        self.binds = self.patches = 0
        self.first_bind_at = self.last_bind_at = self.last_write_at = 0.0
        self.kubeconfig = folder / "stub.kubeconfig"
        url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        self.kubeconfig.write_text(json.dumps({
            "current-context": "stub", "contexts": [{"name": "stub", "context": {"cluster": "stub"}}],
            "clusters": [{"name": "stub", "cluster": {"server": url}}]}))

    def __enter__(self) -> StubServer:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        async def end() -> None:
            self._server.close()
            for task in (tasks := asyncio.all_tasks() - {asyncio.current_task()}):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

        asyncio.run_coroutine_threadsafe(end(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def add(self, pods: Iterable[Json]) -> float:
        """From any other thread. Returns the time at which they appeared."""
        async def put_all() -> float:
            for name, text in texts:
                self.put(name, text)
            return time.monotonic()

        texts = [(pod["metadata"]["name"], stored(pod)) for pod in pods]
        return asyncio.run_coroutine_threadsafe(put_all(), self._loop).result()

    def put(self, name: str, text: str) -> None:
        self._announce("MODIFIED" if name in self._pods else "ADDED", text)
        self._pods[name] = text

    def remove(self, name: str) -> None:
        self._announce("DELETED", self._pods.pop(name))

    def _announce(self, change: str, text: str) -> None:
        self._version += 1
        if not self._unsent:
            self._loop.call_soon(self._flush)
        self._unsent.append(f'{{"type":"{change}","object":{text.replace("@", str(self._version), 1)}}}\n')

    def _flush(self) -> None:
        if self._watcher and self._unsent:
            chunk = "".join(self._unsent).encode()
            self._unsent.clear()
            self._watcher.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                method, target, _ = head.decode().split(" ", 2)
                length = head.partition(b"Content-Length:")[2]
                body = await reader.readexactly(int(length.split(None, 1)[0])) if length else b""
                if "watch=1" in target:
                    await self._watch(target, writer)
                    break
                status, reply = self._read(target) if method == "GET" else self._write(target, body)
                writer.write(f"HTTP/1.1 {status} -\r\nContent-Length: {len(reply)}\r\n\r\n{reply}".encode())
        writer.close()

    async def _watch(self, target: str, writer: asyncio.StreamWriter) -> None:
        writer.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        if "/pods?" in target:
            self._watcher = writer
            self._flush()
        await asyncio.sleep(int(parse_qs(urlsplit(target).query)["timeoutSeconds"][0]))
        if self._watcher is writer:
            self._watcher = None
        writer.write(b"0\r\n\r\n")

    def _read(self, target: str) -> tuple[int, str]:
        url = urlsplit(target)
        if not url.query:
            return 404, "{}"
        start = int(parse_qs(url.query).get("continue", ["0"])[0])
        if url.path.endswith("/pods") and start == 0:
            self._listed = list(self._pods.values())
            self._unsent.clear()
        texts = {"nodes": self._nodes, "pods": self._listed}.get(url.path.rpartition("/")[2], [])
        count = len(texts) + (self._running[0] if texts is self._listed else 0)
        items = ",".join(texts[index].replace("@", "1", 1) if index < len(texts)
                         else self._running[1](index - len(texts)) for index in range(start, min(count, start + PAGE)))
        more = str(start + PAGE) if start + PAGE < count else ""
        metadata = {"resourceVersion": str(self._version), "continue": more}
        return 200, f'{{"metadata":{json.dumps(metadata)},"items":[{items}]}}'

    def _write(self, target: str, body: bytes) -> tuple[int, str]:
        *_, name, part = target.split("/")
        self.last_write_at = time.monotonic()
        if part == "binding":
            node = json.loads(body)["target"]["name"]
            self.put(name, self._pods[name].replace('"spec": {', f'"spec": {{"nodeName": "{node}", ', 1))
            self.first_bind_at, self.last_bind_at = self.first_bind_at or self.last_write_at, self.last_write_at
            self.binds += 1
            self.on_bind(name)
        elif part == "status":
            without = self._pods[name][:-1].partition(', "status"')[0]
            self.put(name, f'{without}, "status": {json.dumps(json.loads(body)["status"])}}}')
            self.patches += 1
        return 201, f'{{"metadata":{{"resourceVersion":"{self._version}"}}}}'
