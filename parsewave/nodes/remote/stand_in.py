"""Takes a remote node's place in the graph: sends it its inputs, and publishes what it gives."""

import asyncio
import secrets
import time
from dataclasses import replace
from typing import Any

import zmq
import zmq.asyncio
from zmq.utils.monitor import recv_monitor_message

from parsewave.errors import ParsewaveError
from parsewave.nodes.bus import new_socket
from parsewave.nodes.live_settings import RemoteSettings
from parsewave.nodes.messages import Metrics, Outcome, Plan
from parsewave.nodes.node import Port, StartOver
from parsewave.nodes.remote.link import SESSION, endpoint, secure
from parsewave.nodes.wire import MalformedMessage, decode, encode

_PING_SECONDS, _SILENCE_SECONDS = 1.0, 10.0


class StandIn:
    """One connection carries one run. If it breaks or skips a message, the node starts over."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._settings = plan, RemoteSettings(**plan.config["remote"])
        self._n_sent = self._n_received = 0
        self._heard = time.monotonic()

    async def run(self, port: Port) -> None:
        self._port, self._address = port, self._settings.nodes[port.name]
        self._wanted = {topic: asyncio.Semaphore(0) for topic in port.inputs}
        tasks: list[asyncio.Task[Any]] = [asyncio.create_task(self._warn_of_silence())]
        try:
            while not await self._connect():
                await asyncio.sleep(_PING_SECONDS)
            self._send("start", [port.name, self._plan, list(port.inputs), list(port.outputs)])
            work = [*map(self._feed, port.inputs), self._ping(), self._listen()]
            tasks += map(asyncio.create_task, work)
            for finished in asyncio.as_completed(tasks):
                if await finished:  # only listening gives a result; any task may raise
                    break
        finally:
            for task in tasks:
                task.cancel()

    async def _connect(self) -> bool:
        """Waits for a worker; False if it refuses. ZeroMQ never retries that on the same socket."""
        self._socket = new_socket(zmq.asyncio.Context.instance(), zmq.DEALER, queue=0)
        self._socket.heartbeat_ivl, self._socket.heartbeat_timeout = 2000, 60_000
        secure(self._socket, self._settings.keys, SESSION)
        self._changes = self._socket.get_monitor_socket(
            zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED,
            f"inproc://{secrets.token_hex(16)}",
        )
        self._socket.connect(endpoint(self._address, self._settings.keys))
        if (await recv_monitor_message(self._changes))["event"] == zmq.EVENT_HANDSHAKE_SUCCEEDED:
            return True
        self._socket.disable_monitor()
        self._changes.close()
        self._socket.close(linger=0)
        return False

    def _send(self, kind: str, content: object) -> None:
        """Never waits. The worker asks for each message, so the queue stays short."""
        self._n_sent += 1
        self._socket.send(encode([self._n_sent, kind, content]))

    async def _feed(self, topic: str) -> None:
        source = self._port.inputs[topic]
        while not source.ended:
            await self._wanted[topic].acquire()
            self._send("message", [topic, await source.next()])

    async def _ping(self) -> None:
        """Until the connection breaks."""
        while not await self._changes.poll(1000 * _PING_SECONDS):
            self._send("ping", None)
        raise StartOver

    async def _warn_of_silence(self) -> None:
        alert = f"The worker at {self._address} does not answer. Is it running, with the same keys?"
        while True:
            await asyncio.sleep(_PING_SECONDS)
            is_silent = time.monotonic() - self._heard > _SILENCE_SECONDS
            self._port.progress["alert"] = alert * is_silent

    async def _listen(self) -> bool:
        while self._hear(await self._socket.recv()):
            pass
        return True

    def _hear(self, frame: bytes) -> bool:
        """False once the node is done."""
        try:
            number, kind, content = decode(frame)
        except (MalformedMessage, TypeError, ValueError):
            self._port.count("refused")
            return True
        self._n_received, self._heard = self._n_received + 1, time.monotonic()
        if number != self._n_received:
            raise StartOver
        match kind:
            case "want":
                self._wanted[content].release()
            case "message":
                self._port.outputs[content[0]].publish(_on_our_clock(content[1]))
            case "progress":
                self._port.progress |= content
            case "failed":
                raise ParsewaveError(f"On its worker: {content}")
        return bool(kind != "done")


def _on_our_clock(message: Any) -> Any:
    if isinstance(message, Metrics):
        return replace(message, sent=time.perf_counter())
    return replace(message, latency=None) if isinstance(message, Outcome) else message
