"""What a node is, and what the runner gives it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

from parsewave.errors import ParsewaveError
from parsewave.nodes.messages import HeardWord, Plan

COMMANDS = ("start", "pause", "stop")


class NodeSpec(NamedTuple):
    name: str
    factory: str
    """`module:Class`; imported only in the process that runs it."""
    inputs: list[str]
    outputs: list[str]
    role: str = "analysis"
    """A `source` goes on where it was after a restart, and the session ends with it. An `analysis`
    starts over, and must publish the same again. A `view` also gets the session's status."""


class Input(ABC):
    """Every message of a topic, once and in order."""

    ended = False

    @abstractmethod
    def take(self) -> Any:
        """The next message if it is there already, else None."""

    @abstractmethod
    async def next(self) -> Any:
        """The next message, or None once the topic has ended."""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        if (message := await self.next()) is None:
            raise StopAsyncIteration
        return message


class Output(ABC):
    n_earlier = 0
    """The messages that the node had published before it was restarted."""

    @abstractmethod
    def publish(self, message: object) -> None: ...


@dataclass
class Port:
    name: str
    inputs: dict[str, Input]
    outputs: dict[str, Output]
    journal: Path
    """Only on the recording machine does it exist."""
    is_restarted: bool = False
    stopping: bool = False
    """Sources should end. Other nodes just run until their inputs do."""
    paused: bool = False
    status: dict[str, Any] = field(default_factory=dict)
    """For a view: the whole session's."""
    progress: dict[str, Any] = field(default_factory=dict)
    """Sent to the launcher a few times a second. An `alert` in it is shown to the experimenter,
    and `refused` counts bad messages."""
    commands: list[str] = field(default_factory=list)
    """To be sent to the launcher: one of COMMANDS, or `finish` when all the words are in."""

    def count(self, key: str, more: int = 1) -> None:
        self.progress[key] = self.progress.get(key, 0) + more

    def note_word(self, heard: HeardWord) -> None:
        """The node is done with this word. Its lag is measured from it."""
        self.count("count")
        if not math.isnan(heard.time):
            self.progress["word_time"] = heard.time


class Node(Protocol):
    def __init__(self, plan: Plan) -> None:
        """Load what is needed. No data flows until every node has been built."""

    async def run(self, port: Port) -> None:
        """Return once all the work is done; the runner then ends the node's topics."""


class SessionCannotGoOn(ParsewaveError):
    """Stops the recording too, which other failures of a live session's analysis do not."""


class StartOver(Exception):
    """Asks for the node's process to be started afresh."""
