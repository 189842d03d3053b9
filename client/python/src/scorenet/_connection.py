"""The channel to the servers, and its retries."""

import asyncio
import contextlib
import ipaddress
import json
import os
import pathlib
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import grpc
from google.protobuf.message_factory import GetMessageClass

from scorenet._errors import InvalidInput, Unavailable, from_grpc
from scorenet._settings import serialised
from scorenet.v1 import scorenet_pb2

T = TypeVar("T")
Path = str | os.PathLike[str]

_SERVICE = scorenet_pb2.DESCRIPTOR.services_by_name["Scorenet"]
# Moving an alias or deleting is left out: a repeat could undo what another caller did in between.
_SAFE_TO_REPEAT = {
    "Predict",
    "ListModels",
    "GetModel",
    "ListVersions",
    "GetDrift",
    "ListHistory",
    "GetPolicy",
    "SetThreshold",
}
_OPTIONS: dict[str, object] = {
    # Watching health takes a replica out of the rotation as soon as it starts to stop.
    "service_config": json.dumps(
        {"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": ""}}
    ),
    "max_receive_message_length": -1,
    # gRPC's own waits run up to two minutes, long after a restarted server is back.
    "initial_reconnect_backoff_ms": 100,
    "max_reconnect_backoff_ms": 1000,
    "dns_min_time_between_resolutions_ms": 1000,
    "keepalive_time_ms": 10_000,
    "keepalive_timeout_ms": 10_000,
    "http2.max_pings_without_data": 0,
    "use_local_subchannel_pool": 1,
}


def _is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost" or address.startswith("unix:")


def open_channel(
    address: str, tls: bool | None, ca: Path | None, cert: Path | None, key: Path | None, server_name: str | None
) -> grpc.Channel:
    if (cert is None) != (key is None):
        raise InvalidInput("give both cert and key, or neither")
    addresses = address.split(",")
    is_local = all(map(_is_loopback, addresses))
    options = dict(_OPTIONS)
    if is_local:
        # Rows for this machine must not leave it, unencrypted, for a proxy that the environment names.
        options["enable_http_proxy"] = 0
    if len(addresses) > 1:
        # gRPC takes a list only of numeric addresses. Replicas share their certificate, so the first name will do.
        server_name = server_name or addresses[0]
        address = f"ipv6:{address}" if address[0] == "[" else "ipv4:" + address.replace("localhost:", "127.0.0.1:")
    if server_name:
        options["ssl_target_name_override"] = server_name
    arguments = [(f"grpc.{name}", value) for name, value in options.items()]
    if not (tls if tls is not None else not is_local or ca or cert):
        return grpc.insecure_channel(address, arguments)
    pems = (pathlib.Path(path).read_bytes() if path else None for path in (ca, key, cert))
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(*pems), arguments)


class Connection:
    def __init__(self, channel: grpc.Channel, token: str, timeout: float, max_attempts: int) -> None:
        self.channel = channel
        self._metadata = [("authorization", f"Bearer {token.strip()}")] if token else []
        self._timeout = timeout
        self._pauses = [min(1.0, 0.05 * 3**retry) for retry in range(max_attempts - 1)]
        self._unary = {method.name: self._bind(channel.unary_unary, method.name) for method in _SERVICE.methods}

    @staticmethod
    def _bind(kind: Callable[..., Any], method: str) -> Any:
        response = GetMessageClass(_SERVICE.methods_by_name[method].output_type)
        return kind(f"/{_SERVICE.full_name}/{method}", response_deserializer=response.FromString)

    def retry(self, attempt: Callable[[], T]) -> T:
        for pause in self._pauses:
            try:
                return attempt()
            except Unavailable as error:
                if error.code != "UNAVAILABLE":
                    raise
            time.sleep(pause)
        return attempt()

    def call(self, method: str, request: bytes) -> Any:
        deadline = time.monotonic() + self._timeout

        def attempt() -> Any:
            try:
                return self._unary[method](request, deadline - time.monotonic(), self._metadata)
            except grpc.RpcError as error:
                raise from_grpc(error) from None

        return self.retry(attempt) if method in _SAFE_TO_REPEAT else attempt()

    async def call_async(self, method: str, request: bytes) -> Any:
        """For a method that is safe to repeat."""
        loop = asyncio.get_running_loop()
        deadline = time.monotonic() + self._timeout
        for pause in [*self._pauses, None]:
            ended = asyncio.Event()
            call = self._unary[method].future(request, deadline - time.monotonic(), self._metadata)
            call.add_done_callback(lambda _, ended=ended: loop.is_closed() or loop.call_soon_threadsafe(ended.set))
            try:
                await ended.wait()
            finally:
                call.cancel()
            if call.code() == grpc.StatusCode.OK:
                return call.result()
            if pause is None or call.code() != grpc.StatusCode.UNAVAILABLE:
                raise from_grpc(call)
            await asyncio.sleep(pause)

    def stream(self, method: str, requests: Iterator[bytes]) -> Iterator[Any]:
        """One attempt, with no deadline. Leaving it early, as by Ctrl-C, cancels the call."""
        failures: list[Exception] = []

        # A failure must cancel the call and not end it, or the server would take a part of the rows for all.
        def watched() -> Iterator[bytes]:
            try:
                yield from requests
            except Exception as failure:
                failures.append(failure)
                raise

        call = self._bind(self.channel.stream_stream, method)(watched(), metadata=self._metadata)
        try:
            yield from call
        except grpc.RpcError as error:
            raise (failures[0] if failures else from_grpc(error)) from None
        finally:
            call.cancel()

    def ask(self, method: str, **values: Any) -> Any:
        """A unary call, with its request's fields."""
        return self.call(method, serialised(GetMessageClass(_SERVICE.methods_by_name[method].input_type), **values))

    def pages(self, method: str, items: str, **values: Any) -> Iterator[Any]:
        page = None
        while page is None or page.next_page_token:
            page = self.ask(method, page_size=1000, page_token=page and page.next_page_token, **values)
            yield from getattr(page, items)

    def exchange(self, method: str, requests: Callable[[], Iterator[bytes]]) -> list[Any]:
        """All the answers of a stream, which is retried from its start."""
        return self.retry(lambda: list(self.stream(method, requests())))
