"""A TCP relay on loopback that keeps what it carries, and can fall silent as a cut network does."""

from __future__ import annotations

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, port: int) -> None:
        self._target = ("127.0.0.1", port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        # Over all connections.
        self.sent, self.received = bytearray(), bytearray()
        self.is_whole = threading.Event()
        self.is_whole.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self.is_whole.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._join, args=[self._listener.accept()[0]], daemon=True).start()

    def _join(self, near: socket.socket) -> None:
        self.is_whole.wait()
        with suppress(OSError), near, socket.create_connection(self._target) as far:
            back = threading.Thread(target=self._carry, args=[far, near, self.received], daemon=True)
            back.start()
            self._carry(near, far, self.sent)
            back.join()

    def _carry(self, source: socket.socket, sink: socket.socket, kept: bytearray) -> None:
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                self.is_whole.wait()
                sink.sendall(data)
                kept += data
        self.is_whole.wait()
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)
