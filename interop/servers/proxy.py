"""Stands before an HTTP server, to delay requests, to cut responses short, or to replay them.

It parses nothing: a request starts when the client speaks first, or after the server has.
"""

import asyncio
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from typing import cast

from servers.process import LOOPBACK

CHUNK = 256 << 10


@dataclass
class Proxy:
    port: int
    # Seconds for which each request is held.
    latency: float
    # Of the responses longer than `drop_after` bytes, each `drop_every`th ends there, and its connection with it.
    drop_after: int | None
    drop_every: int
    requests: int = 0
    long_responses: int = 0
    dropped: int = 0
    # From each request to the first byte of its response, in all.
    waited: float = 0
    # Responses are kept by their request's first line while recording, and afterwards replayed without the server.
    recording: bool = False
    recorded: dict[bytes, bytes] = field(default_factory=dict)


class _End(asyncio.BufferedProtocol):
    """One of a relay's two connections. Callbacks and one buffer cost a fraction of what asyncio's streams do."""

    transport: asyncio.Transport
    other: "_End"

    def __init__(self, relay: "_Relay", received: Callable[[bytes], None]) -> None:
        self.relay, self.received = relay, received

    def get_buffer(self, sizehint: int) -> memoryview:
        return self.relay.buffer

    def buffer_updated(self, nbytes: int) -> None:
        self.received(bytes(self.relay.buffer[:nbytes]))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self.relay.ended.set()

    def pause_writing(self) -> None:
        self.other.transport.pause_reading()

    def resume_writing(self) -> None:
        self.other.transport.resume_reading()


class _Relay:
    def __init__(self, state: Proxy, buffer: memoryview) -> None:
        self.state, self.buffer = state, buffer
        self.loop, self.ended = asyncio.get_running_loop(), asyncio.Event()
        self.client, self.server = _End(self, self.pass_request), _End(self, self.pass_response)
        self.client.other, self.server.other = self.server, self.client
        self.is_between_requests = True
        self.held: list[bytes] = []
        self.response_size = 0
        self.request_line, self.asked_at = b"", 0.0

    async def run(self, client: socket.socket, target: int) -> None:
        with ExitStack() as connections, suppress(OSError):
            connections.callback(client.close)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await self.loop.create_connection(lambda: self.server, LOOPBACK, target)
            connections.callback(self.server.transport.abort)
            await self.loop.connect_accepted_socket(lambda: self.client, client)
            connections.callback(self.client.transport.abort)
            await self.ended.wait()
            # The client still gets what the server said.
            if not self.client.transport.is_closing():
                self.ended.clear()
                self.client.transport.close()
                await self.ended.wait()

    def pass_request(self, data: bytes) -> None:
        if self.is_between_requests and not self.held:
            self.is_between_requests, self.response_size = False, 0
            self.state.requests += 1
            self.request_line, self.asked_at = data.partition(b"\r")[0], self.loop.time()
            self.loop.call_later(self.state.latency, self.release)
        elif not self.held:
            self.server.transport.write(data)
            return
        self.held.append(data)

    def release(self) -> None:
        held, self.held = self.held, []
        if self.state.recording:
            self.state.recorded[self.request_line] = b""
        if response := self.state.recorded.get(self.request_line):
            self.pass_response(response)
        else:
            self.server.transport.writelines(held)

    def pass_response(self, data: bytes) -> None:
        state, before = self.state, self.response_size
        self.is_between_requests, self.response_size = True, before + len(data)
        if before == 0:
            state.waited += self.loop.time() - self.asked_at
        if state.recording:
            state.recorded[self.request_line] += data
        if state.drop_after is not None and before <= state.drop_after < self.response_size:
            state.long_responses += 1
            if state.long_responses % state.drop_every == 0:
                state.dropped += 1
                data = data[: state.drop_after - before]
                self.server.transport.abort()
        self.client.transport.write(data)


async def _accept(state: Proxy, listener: socket.socket, target: int) -> None:
    buffer = memoryview(bytearray(CHUNK))
    async with asyncio.TaskGroup() as relays:
        while True:
            client, _ = await asyncio.get_running_loop().sock_accept(listener)
            relays.create_task(_Relay(state, buffer).run(client, target))


@contextmanager
def proxy(target: int, *, latency: float = 0, drop_after: int | None = None, drop_every: int = 2) -> Iterator[Proxy]:
    """`target` is a loopback port. The proxy runs in a thread of this process."""
    with socket.create_server((LOOPBACK, 0), backlog=1024) as listener:
        listener.setblocking(False)
        state = Proxy(listener.getsockname()[1], latency, drop_after, drop_every)
        loop = asyncio.new_event_loop()
        accepting = loop.create_task(_accept(state, listener, target))
        thread = threading.Thread(target=loop.run_until_complete, args=[asyncio.wait([accepting])], daemon=True)
        thread.start()
        try:
            yield state
        finally:
            loop.call_soon_threadsafe(accepting.cancel)
            thread.join()
            loop.close()
