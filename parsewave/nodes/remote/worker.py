"""Runs nodes for sessions on other machines. It keeps nothing on disk."""

import asyncio
import logging
import pkgutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import zmq
import zmq.asyncio
from zmq.auth.asyncio import AsyncioAuthenticator

from parsewave.errors import InputError, ParsewaveError
from parsewave.nodes.bus import new_socket
from parsewave.nodes.messages import Plan
from parsewave.nodes.node import Input, Output, Port
from parsewave.nodes.remote.link import SESSION, WORKER, endpoint, read_key, secure
from parsewave.nodes.wire import MalformedMessage, decode, encode

_MESSAGES_AHEAD = 16
_ABANDONED_SECONDS = 60
_log = logging.getLogger(__name__)

Send = Callable[[str, object], None]


class _RemoteInput(Input):
    def __init__(self, topic: str, send: Send) -> None:
        self.queue, self._topic, self._send = asyncio.Queue[Any](), topic, send
        for _ in range(_MESSAGES_AHEAD):
            send("want", topic)

    def take(self) -> Any:
        return None if self.ended or self.queue.empty() else self._noted(self.queue.get_nowait())

    async def next(self) -> Any:
        await asyncio.sleep(0)
        return None if self.ended else self._noted(await self.queue.get())

    def _noted(self, message: Any) -> Any:
        self.ended = message is None
        self._send("want", self._topic)
        return message


class _RemoteOutput(Output):
    def __init__(self, topic: str, send: Send) -> None:
        self._topic, self._send = topic, send

    def publish(self, message: object) -> None:
        self._send("message", [self._topic, message])


class _Job:
    def __init__(self, socket: Any, sender: bytes, start: list[Any], factory: str | None) -> None:
        name, plan, inputs, outputs = start
        self.n_received, self.heard = 1, time.monotonic()
        self._socket, self._sender, self._n_sent = socket, sender, 0
        self.inputs = {topic: _RemoteInput(topic, self.send) for topic in inputs}
        own = {topic: _RemoteOutput(topic, self.send) for topic in outputs}
        self.port = Port(name, {**self.inputs}, {**own}, Path())
        self.task = asyncio.create_task(self._run(factory, plan))

    def send(self, kind: str, content: object) -> None:
        self._n_sent += 1
        self._socket.send_multipart([self._sender, encode([self._n_sent, kind, content])])

    async def _run(self, factory: str | None, plan: Plan) -> None:
        try:
            if not factory:
                raise InputError(f"It has no node named {self.port.name}; see its --config.")
            node = await asyncio.to_thread(pkgutil.resolve_name(factory), plan)
            await node.run(self.port)
        except Exception as error:
            _log.warning("The %s node failed: %r", self.port.name, error)
            self.send("failed", str(error) if isinstance(error, ParsewaveError) else repr(error))
        else:
            self.send("progress", self.port.progress)
            self.send("done", None)


class _OnlyKey:
    def __init__(self, key: bytes) -> None:
        self._key = key

    def callback(self, domain: str, key: bytes) -> bool:
        return key == self._key


async def serve(
    address: str, keys: Path | None, factories: dict[str, str], ready: Callable[[], None]
) -> None:
    """Until cancelled. A session names a node, and never the code that is to run."""
    context, jobs, n_refused = zmq.asyncio.Context.instance(), dict[bytes, _Job](), 0
    socket = new_socket(context, zmq.ROUTER, queue=0)  # a node gives only as much as it is sent
    socket.linger = 0
    if keys:
        doorkeeper = AsyncioAuthenticator(context)
        doorkeeper.start()
        doorkeeper.configure_curve_callback("*", _OnlyKey(read_key(keys, SESSION, secret=False)[0]))
    secure(socket, keys, WORKER)
    try:
        socket.bind(endpoint(address, keys))
    except zmq.ZMQError as error:
        raise InputError(f"Cannot listen on {address}: {error.strerror}.") from None
    ready()
    while True:
        sender, *frames = await socket.recv_multipart()
        try:
            _hear(socket, jobs, factories, sender, *decode(frames[0]))
        except (MalformedMessage, TypeError, ValueError, LookupError):
            n_refused += 1
            _log.warning("Refused a malformed message (%d so far).", n_refused)
        for old in [
            s for s, job in jobs.items() if time.monotonic() > job.heard + _ABANDONED_SECONDS
        ]:
            jobs.pop(old).task.cancel()


def _hear(
    socket: Any,
    jobs: dict[bytes, _Job],
    factories: dict[str, str],
    sender: bytes,
    number: int,
    kind: str,
    content: Any,
) -> None:
    if kind == "start" and sender not in jobs:
        jobs[sender] = _Job(socket, sender, content, factories.get(content[0]))
    elif not (job := jobs.get(sender)) or number != job.n_received + 1:
        socket.send_multipart([sender, encode([0, "lost", None])])
    else:
        job.n_received, job.heard = number, time.monotonic()
        if kind == "message":
            job.inputs[content[0]].queue.put_nowait(content[1])
        else:
            job.send("progress", job.port.progress)
