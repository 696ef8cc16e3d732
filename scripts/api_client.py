"""A small client for the Kubernetes API, light enough to leave the CPU to the server that it loads."""

from __future__ import annotations

import asyncio
import http.client
import json
import ssl
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import Any
from urllib.parse import quote, urlsplit

Json = dict[str, Any]


class RequestFailed(Exception):
    def __init__(self, status: int, body: str) -> None:
        super().__init__(f"{status} {body}")
        self.status = status


class ApiClient:
    def __init__(self, url: str, tls: ssl.SSLContext, token: str = "") -> None:
        self._url, self._tls = urlsplit(url), tls
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def call(self, method: str, path: str, body: Any = None) -> Any:
        """One request. A PATCH is a merge patch."""
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        with closing(self._connect(timeout=180)) as server:
            server.request(method, self._target(path), None if body is None else json.dumps(body),
                           self._headers | {"Content-Type": media})
            response = server.getresponse()
            content = response.read().decode()
        if response.status // 100 != 2:
            raise RequestFailed(response.status, content)
        return json.loads(content) if response.headers.get_content_type() == "application/json" else content

    def items(self, collection: str, selector: str = "") -> Iterator[Json]:
        token = ""
        while True:
            page = self.call("GET", f"{collection}?limit=2000&labelSelector={quote(selector)}&continue={quote(token)}")
            yield from page["items"]
            if not (token := page["metadata"].get("continue")):
                return

    def watch(self, collection: str, query: str) -> Iterator[Json]:
        """The events of one watch, with only the objects' metadata."""
        with closing(self._connect(timeout=None)) as server:
            server.request("GET", self._target(f"{collection}?watch=1&{query}"), headers=self._headers | {
                "Accept": "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"})
            response = server.getresponse()
            if response.status != 200:
                raise RequestFailed(response.status, response.read().decode())
            yield from map(json.loads, response)

    def send_all(self, requests: Iterable[tuple[str, str, Json | None]], at_once: int = 48) -> None:
        """Each is a method, a path and a body. They are taken from the iterable as connections fall free."""
        async def run() -> None:
            await asyncio.gather(*(self._drain(pending) for _ in range(at_once)))

        pending = iter(requests)
        asyncio.run(run())

    async def open(self) -> Line:
        streams = await asyncio.open_connection(self._url.hostname, self._url.port or 443, ssl=self._tls)
        headers = self._headers | {"Host": self._url.netloc, "Content-Type": "application/json"}
        return Line(*streams, self._target(""), "".join(f"{name}: {value}\r\n" for name, value in headers.items()))

    async def _drain(self, pending: Iterator[tuple[str, str, Json | None]]) -> None:
        with closing(await self.open()) as line:
            for request in pending:
                await line.send(*request)

    def _connect(self, timeout: float | None) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(self._url.netloc, context=self._tls, timeout=timeout)

    def _target(self, path: str) -> str:
        return self._url.path.rstrip("/") + path


class Line:
    """One connection that stays open. http.client would spend more on a request than troupe does."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, prefix: str, headers: str) -> None:
        self._reader, self._writer, self._prefix, self._headers = reader, writer, prefix, headers

    async def send(self, method: str, path: str, body: Json | None) -> bytes:
        content = "" if body is None else json.dumps(body)
        request = f"{method} {self._prefix}{path} HTTP/1.1\r\n{self._headers}Content-Length: {len(content)}\r\n\r\n"
        while True:
            self._writer.write((request + content).encode())
            status, reply = await self._receive()
            if status != http.client.TOO_MANY_REQUESTS:
                break
            await asyncio.sleep(0.2)
        if status // 100 != 2:
            raise RequestFailed(status, reply.decode())
        return reply

    def close(self) -> None:
        self._writer.close()

    async def _receive(self) -> tuple[int, bytes]:
        head = await self._reader.readuntil(b"\r\n\r\n")
        status, length = int(head[9:12]), head.lower().partition(b"\ncontent-length:")[2]
        if length:
            return status, await self._reader.readexactly(int(length.split(None, 1)[0]))
        chunks: list[bytes] = []
        while not chunks or chunks[-1]:
            size = int(await self._reader.readline(), 16)
            chunks.append((await self._reader.readexactly(size + 2))[:-2])
        return status, b"".join(chunks)
