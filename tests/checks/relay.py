"""A TCP relay on loopback, which stands in for a network that stalls."""

import contextlib
import socket
import threading
from collections.abc import Callable


class Relay:
    """Passes one connection on to `address`. What the server sends waits while `flowing` is clear."""

    def __init__(self, address: str) -> None:
        self.flowing = threading.Event()
        self.flowing.set()
        listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{listener.getsockname()[1]}"
        threading.Thread(target=self._serve, args=(listener, address), daemon=True).start()

    def _serve(self, listener: socket.socket, address: str) -> None:
        host, port = address.split(":")
        with listener, listener.accept()[0] as client, socket.create_connection((host, int(port))) as server:
            threading.Thread(target=_copy, args=(server, client, self.flowing.wait), daemon=True).start()
            _copy(client, server)


def _copy(source: socket.socket, target: socket.socket, wait: Callable[[], object] = lambda: None) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 20):
            wait()
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)
