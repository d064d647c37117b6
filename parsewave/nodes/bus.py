"""Topics over ZeroMQ, backed by the journal.

A message is written to its topic's journal file and then published with its sequence number.
A publisher never waits; whatever a subscriber misses, it reads from the file.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import zmq

from parsewave.io.journal import MAX_RECORD_BYTES, JournalReader, JournalWriter, topic_path
from parsewave.nodes.messages import End
from parsewave.nodes.node import Input, Output
from parsewave.nodes.wire import decode, encode

LOOPBACK = "tcp://127.0.0.1"
_QUEUE_MESSAGES = 16
_LOOK_IN_JOURNAL_SECONDS = 0.2
# By topic file, this process's waiting subscribers. They need not wait for the socket.
_waiting: dict[Path, set[asyncio.Event]] = defaultdict(set)


def new_socket(context: zmq.Context, kind: int, queue: int = _QUEUE_MESSAGES) -> Any:
    socket = context.socket(kind)
    socket.linger, socket.hwm, socket.maxmsgsize = 1000, queue, MAX_RECORD_BYTES + 8
    return socket


class Publisher(Output):
    def __init__(self, context: zmq.Context, journal: Path, topic: str, appends: bool) -> None:
        """Unless it `appends`, it takes its first messages to be those that the journal has."""
        self._journal = JournalWriter(path := topic_path(journal, topic))
        self._waiting = _waiting[path]
        self.n_earlier = self._journal.n_records
        self._number = self.n_earlier if appends else 0
        self._socket = new_socket(context, zmq.PUB)
        self._socket.linger = 50  # the journal has whatever is lost at the end
        self._socket.maxmsgsize = 1024  # all that a subscriber sends is its subscription
        self.address = f"{LOOPBACK}:{self._socket.bind_to_random_port(LOOPBACK)}"

    def publish(self, message: object) -> None:
        if self._number >= self.n_earlier:
            self._journal.write(payload := encode(message))
            self._socket.send(self._number.to_bytes(8, "little") + payload)
            for news in self._waiting:
                news.set()
        self._number += 1

    def sync(self) -> None:
        self._journal.sync()

    def close(self) -> None:
        self.publish(End())
        self._journal.close()
        self._socket.close()


class Subscription(Input):
    def __init__(self, context: zmq.Context, journal: Path, topic: str) -> None:
        self._journal = JournalReader(path := topic_path(journal, topic))
        self._waiting = _waiting[path]
        self._socket = new_socket(context, zmq.SUB)
        self._socket.linger = 0
        self._socket.subscribe(b"")
        self._address: str | None = ""
        self.n_refused = 0

    def follow(self, address: str | None) -> None:
        """The publisher's address. Empty while it starts; None if it is gone for good."""
        if address != self._address:
            if self._address:
                self._socket.disconnect(self._address)
            if address:
                self._socket.connect(address)
            self._address = address

    def take(self) -> Any:
        if self.ended:
            return None
        payload = self._from_socket() or self._journal.read()
        message = decode(payload) if payload else None
        self.ended = isinstance(message, End) or (not payload and self._address is None)
        return None if self.ended else message

    async def next(self) -> Any:
        await asyncio.sleep(0)  # a backlog must not starve the process's other tasks
        while (message := self.take()) is None and not self.ended:
            await self._wait_for_news()
        return message

    def close(self) -> None:
        self._journal.close()
        self._socket.close()

    async def _wait_for_news(self) -> None:
        """Only once the socket is drained: its descriptor signals a change, not a backlog."""
        loop, news, descriptor = asyncio.get_running_loop(), asyncio.Event(), self._socket.FD
        timer = loop.call_later(_LOOK_IN_JOURNAL_SECONDS, news.set)
        loop.add_reader(descriptor, news.set)
        self._waiting.add(news)
        try:
            await news.wait()
        finally:
            self._waiting.remove(news)
            loop.remove_reader(descriptor)
            timer.cancel()

    def _from_socket(self) -> bytes | None:
        while self._socket.get(zmq.EVENTS) & zmq.POLLIN:
            frame = self._socket.recv()
            if int.from_bytes(frame[:8], "little") == self._journal.n_records:
                # Whoever has taken a dead publisher's port cannot match the journal's checksum.
                if self._journal.skip(payload := frame[8:]):
                    return bytes(payload)
                self.n_refused += 1
        return None


def read_topic(journal: Path, topic: str) -> Iterator[Any]:
    """The messages that a topic's file holds so far."""
    if not topic_path(journal, topic).exists():
        return
    with closing(JournalReader(topic_path(journal, topic))) as reader:
        while (payload := reader.read()) and not isinstance(message := decode(payload), End):
            yield message


def count_messages(journal: Path, topic: str) -> int:
    with closing(JournalReader(topic_path(journal, topic))) as reader:
        reader.skip_to_end()
        return reader.n_records


def append_to_topic(journal: Path, topic: str, *messages: object) -> None:
    """For a topic that has no living publisher."""
    with closing(JournalWriter(topic_path(journal, topic))) as writer:
        for message in messages:
            writer.write(encode(message))


def last_message(journal: Path, *topics: str) -> Any:
    """Of the first of these topics that has any."""
    return next(found[-1] for topic in topics if (found := list(read_topic(journal, topic))))
