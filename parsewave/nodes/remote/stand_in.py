"""Takes a remote node's place in the graph: sends it its inputs, and publishes what it gives."""

import asyncio
import secrets
import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

import zmq
import zmq.asyncio

from parsewave.errors import ParsewaveError
from parsewave.nodes.bus import new_socket
from parsewave.nodes.live_settings import RemoteSettings
from parsewave.nodes.messages import Metrics, Outcome, Plan
from parsewave.nodes.node import Port, StartOver
from parsewave.nodes.remote.link import SESSION, endpoint, secure
from parsewave.nodes.wire import MalformedMessage, decode, encode

_PING_SECONDS, _SILENCE_SECONDS = 1.0, 10.0


class StandIn:
    """Both sides number their messages. After a hole in the numbers, the node starts over."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._settings = plan, RemoteSettings(**plan.config["remote"])
        self._n_sent = self._n_received = 0
        self._heard = time.monotonic()

    async def run(self, port: Port) -> None:
        self._port, address = port, self._settings.nodes[port.name]
        self._endpoint = endpoint(address, self._settings.keys)
        self._socket = new_socket(zmq.asyncio.Context.instance(), zmq.DEALER, queue=1000)
        self._socket.identity = secrets.token_hex(16).encode()
        self._socket.heartbeat_ivl, self._socket.heartbeat_timeout = 2000, 60_000
        secure(self._socket, self._settings.keys, SESSION)
        self._socket.connect(self._endpoint)
        self._wanted = {topic: asyncio.Semaphore(0) for topic in port.inputs}
        await self._send("start", [port.name, self._plan, list(port.inputs), list(port.outputs)])
        tasks = [asyncio.create_task(self._feed(topic)) for topic in port.inputs]
        tasks.append(asyncio.create_task(self._ping(address)))
        try:
            while await self._hear(await self._socket.recv()):
                pass
        finally:
            for task in tasks:
                task.cancel()

    async def _send(self, kind: str, content: object) -> None:
        self._n_sent += 1
        await self._socket.send(encode([self._n_sent, kind, content]))

    async def _feed(self, topic: str) -> None:
        source = self._port.inputs[topic]
        while not source.ended:
            await self._wanted[topic].acquire()
            await self._send("message", [topic, await source.next()])

    async def _ping(self, address: str) -> None:
        while True:
            await asyncio.sleep(_PING_SECONDS)
            is_silent = time.monotonic() - self._heard > _SILENCE_SECONDS
            alert = f"The worker at {address} does not answer. Is it running, with the same keys?"
            self._port.progress["alert"] = alert * is_silent
            if not await self._socket.poll(0, zmq.POLLOUT):  # ZeroMQ gives up after a refusal
                with suppress(zmq.ZMQError):
                    self._socket.disconnect(self._endpoint)
                self._socket.connect(self._endpoint)
            await self._send("ping", None)

    async def _hear(self, frame: bytes) -> bool:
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
