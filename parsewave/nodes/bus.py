"""Topics over ZeroMQ, backed by the journal.

A message is written to its topic's journal file and then published with its sequence number.
A publisher never waits; whatever a subscriber misses, it reads from the file.
"""

import asyncio
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, Self

import zmq
import zmq.asyncio

from parsewave.io.journal import MAX_RECORD_BYTES, JournalReader, JournalWriter, topic_path
from parsewave.nodes.messages import End, MalformedMessage, decode, encode

LOOPBACK = "tcp://127.0.0.1"
_QUEUE_MESSAGES = 32
_LOOK_IN_JOURNAL_MS = 200


def new_socket(context: zmq.Context, kind: int, queue: int = _QUEUE_MESSAGES) -> Any:
    socket = context.socket(kind)
    socket.linger, socket.hwm, socket.maxmsgsize = 1000, queue, MAX_RECORD_BYTES + 8
    return socket


class Publisher:
    def __init__(self, context: zmq.Context, journal: Path, topic: str) -> None:
        self._journal = JournalWriter(topic_path(journal, topic))
        self._socket = new_socket(context, zmq.PUB)
        self._socket.linger = 50  # the journal has whatever is lost at the end
        self.address = f"{LOOPBACK}:{self._socket.bind_to_random_port(LOOPBACK)}"

    def publish(self, message: object) -> None:
        number, payload = self._journal.n_records, encode(message)
        self._journal.write(payload)
        self._socket.send(number.to_bytes(8, "little") + payload)

    def sync(self) -> None:
        self._journal.sync()

    def close(self) -> None:
        self.publish(End())
        self._journal.close()
        self._socket.close()


class Subscription:
    """Every message of a topic, once and in order."""

    def __init__(self, context: zmq.Context, journal: Path, topic: str, address: str) -> None:
        self._journal = JournalReader(topic_path(journal, topic))
        self._socket = new_socket(context, zmq.SUB)
        self._socket.linger = 0
        self._socket.subscribe(b"")
        self._socket.connect(address)
        self._poller = zmq.asyncio.Poller()
        self._poller.register(self._socket, zmq.POLLIN)
        self.ended = False
        self.n_refused = 0

    def take(self) -> Any:
        """The next message if it is there already, else None."""
        if self.ended:
            return None
        message = self._from_socket()
        if message is None and (payload := self._journal.read()):
            message = decode(payload)
        self.ended = isinstance(message, End)
        return None if self.ended else message

    async def next(self) -> Any:
        """The next message, or None once the topic has ended."""
        await asyncio.sleep(0)  # a backlog must not starve the process's other tasks
        while (message := self.take()) is None and not self.ended:
            await self._poller.poll(_LOOK_IN_JOURNAL_MS)
        return message

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        if (message := await self.next()) is None:
            raise StopAsyncIteration
        return message

    def close(self) -> None:
        self._journal.close()
        self._socket.close()

    def _from_socket(self) -> Any:
        while self._socket.get(zmq.EVENTS) & zmq.POLLIN:
            frame = self._socket.recv()
            if int.from_bytes(frame[:8], "little") == self._journal.n_records:
                try:
                    message = decode(frame[8:])
                except MalformedMessage:
                    self.n_refused += 1
                else:
                    self._journal.skip(frame[8:])
                    return message
        return None


def read_topic(journal: Path, topic: str) -> Iterator[Any]:
    """The messages that a topic's file holds so far."""
    if not topic_path(journal, topic).exists():
        return
    with closing(JournalReader(topic_path(journal, topic))) as reader:
        while (payload := reader.read()) and not isinstance(message := decode(payload), End):
            yield message


def append_to_topic(journal: Path, topic: str, message: object) -> None:
    """For a topic that has no living publisher."""
    with closing(JournalWriter(topic_path(journal, topic))) as writer:
        writer.write(encode(message))
