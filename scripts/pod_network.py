"""Lets the API server's pod proxy reach local processes, each of which stands for a pod.

That proxy refuses a pod whose address is loopback. So each pod gets an address that is reserved for documentation, and
the API server dials through this tunnel, as it would through Konnectivity.
"""

from __future__ import annotations

import socket
import threading
from contextlib import suppress

from control_plane import ControlPlane

TROUPE_PORT = 10260


class PodNetwork:
    """Use it in a `with` block."""

    def __init__(self, plane: ControlPlane) -> None:
        self._plane = plane
        self._local_ports: dict[str, int] = {}
        self._listener = socket.create_server(str(plane.pod_tunnel), family=socket.AF_UNIX)

    def __enter__(self) -> PodNetwork:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self._plane.pod_tunnel.unlink()

    def add_troupe(self, namespace: str, name: str, account: str, local_port: int) -> None:
        """The pod has ended, so that no scheduler or kubelet minds it. The proxy does not look at that."""
        address = f"198.51.100.{len(self._local_ports) + 1}"
        self._local_ports[f"{address}:{TROUPE_PORT}"] = local_port
        pods = f"/api/v1/namespaces/{namespace}/pods"
        self._plane.call("POST", pods, {"metadata": {"name": name}, "spec": {
            "schedulerName": "none", "serviceAccountName": account,
            "containers": [{"name": "troupe", "image": "troupe"}]}})
        self._plane.call("PATCH", f"{pods}/{name}/status", {"status": {"phase": "Succeeded", "podIP": address}})

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._join, args=[self._listener.accept()[0]], daemon=True).start()

    def _join(self, near: socket.socket) -> None:
        with suppress(OSError, LookupError), near:
            with near.makefile("rb") as request:
                port = self._local_ports[request.readline().decode().split()[1]]
                while request.readline().strip():
                    pass
            with socket.create_connection(("127.0.0.1", port)) as far:
                near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                back = threading.Thread(target=self._carry, args=[far, near], daemon=True)
                back.start()
                self._carry(near, far)
                back.join()

    @staticmethod
    def _carry(source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
